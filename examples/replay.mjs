// Measures one frame of a video again and again, each time from its key frame.
//   node examples/replay.mjs FILE FRAME [REPEAT]
import { createHash } from 'node:crypto';
import { domain, replay } from 'framescope';
import { Decoder, openVideo, packetsOf } from './av.mjs';

const video = openVideo(process.argv[2]);
const packets = [...packetsOf(video)];
const frame = Number(process.argv[3]);
const hashes = new Set();

const { metrics, repeat } = await replay(domain('media').frames('decode'), {
  frame,
  warmup: frame - packets.findLastIndex((packet, index) => index <= frame && packet.isKeyframe),
  repeat: Number(process.argv[4] ?? 20),
  open: () => ({
    decoder: Decoder.createSync(video.stream, { threadCount: 1 }),
    pictures: [],
    // The pixels are hashed here, outside the measured step.
    [Symbol.dispose]() {
      hashes.add(createHash('sha256').update(this.pictures.at(-1).toBuffer()).digest('hex'));
      for (const picture of this.pictures) picture.free();
      this.decoder.close();
    },
  }),
  step: ({ decoder, pictures }, index) => pictures.push(...decoder.decodeAllSync(packets[index])),
});

for (const [name, stats] of Object.entries(metrics))
  console.log(name, stats ? `median ${stats.p50}, from ${stats.min} to ${stats.max}` : 'not measured');
if (hashes.size !== 1) throw new Error(`Frame ${frame} gave ${hashes.size} different pictures.`);
console.log(`Frame ${frame} had the same pixels all ${repeat} times.`);
