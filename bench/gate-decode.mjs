// One side of the gate's experiment: dav1d decodes a short clip again and again.
//   node bench/gate-decode.mjs CLIP PASSES EXTRA_PASSES
// The extra passes are real work of the same kind, done inside frames, so their share is known exactly.
import { domain } from 'framescope';
import { Decoder, openVideo, packetsOf } from '../examples/av.mjs';

const [passes, extraPasses] = process.argv.slice(3).map(Number);
const frame = domain('bench').frames('decode');
const video = openVideo(process.argv[2]);
const decoder = Decoder.createSync(video.stream, { threadCount: 1 });
const packets = [...packetsOf(video)];
const decode = (/** @type {import('node-av').Packet} */ packet) =>
  decoder.decodeAllSync(packet).forEach((picture) => picture.free());

for (let pass = 0; pass < passes; pass++) {
  const isLonger = Math.round(((pass + 1) * extraPasses) / passes) > Math.round((pass * extraPasses) / passes);
  packets.forEach((packet, index) =>
    frame.run(pass * packets.length + index, () => {
      if (isLonger && index === 0) packets.forEach(decode);
      decode(packet);
    }),
  );
}
