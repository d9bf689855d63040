// Gives a clip to a codec that is told to use one thread: an encoder in ffmpeg, or a decoder in node-av.
import { spawnSync } from 'node:child_process';

const [library, threads] = process.argv.slice(2);

if (library === 'ffmpeg') {
  spawnSync('ffmpeg', `-v error -t 4 -i even.mp4 -c:v libx264 -preset fast -threads ${threads} -f null -`.split(' '));
} else {
  const { Decoder, Demuxer } = await import('node-av');
  await import('./parts/av.mjs');
  const input = Demuxer.openSync('even.mp4');
  const packets = [...input.packetsSync(input.video().index)].filter(Boolean);
  for (let copy = 0; copy < 5; copy++) {
    const decoder = Decoder.createSync(input.video(), { threadCount: Number(threads) });
    for (const packet of packets) for (const frame of decoder.decodeAllSync(packet)) frame.free();
  }
}
