// Encodes a clip with a codec that is told to use one thread, in ffmpeg or in node-av.
import { spawnSync } from 'node:child_process';

const [library, threads] = process.argv.slice(2);

if (library === 'ffmpeg') {
  spawnSync('ffmpeg', `-v error -t 4 -i even.mp4 -c:v libx264 -preset fast -threads ${threads} -f null -`.split(' '));
} else {
  const { Encoder } = await import('node-av');
  const { blankPicture, encodeAt } = await import('./parts/av.mjs');
  const encoder = Encoder.createSync('mpeg4', { threadCount: Number(threads) });
  const picture = blankPicture(1920, 1080);
  for (let pts = 0; pts < 500; pts++) encodeAt(encoder, picture, pts, 30);
}
