// Encodes a test clip with SVT-AV1.
//   node examples/encode.mjs OUT.ivf [--frames 240] [--size 640x360] [--preset 10]
import { parseArgs } from 'node:util';
import { domain, nameNewThreads } from 'framescope';
import { createAv1Encoder, Muxer, testPictures } from './av.mjs';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    frames: { type: 'string', default: '240' },
    size: { type: 'string', default: '640x360' },
    preset: { type: 'string', default: '10' },
  },
});

const encode = domain('media').frames('encode', { color: 'orange' });
const encoder = createAv1Encoder(Number(values.preset));
const output = Muxer.openSync(positionals[0], { format: 'ivf' });
const track = output.addStream(encoder);

/**
 * @param {import('node-av').Frame | null} picture null flushes the encoder
 * @returns {Promise<void>}
 */
async function submit(picture) {
  for (const packet of await encode.runAsync(() => encoder.encodeAll(picture))) {
    output.writePacketSync(packet, track);
    packet.free();
  }
  picture?.free();
}

for (const picture of testPictures(Number(values.frames), values.size)) {
  // The encoder starts its threads when it is given its first picture.
  if (encoder.isEncoderInitialized) await submit(picture);
  else await nameNewThreads('svt', () => submit(picture));
}
await submit(null);
output.closeSync();
encoder.close();
