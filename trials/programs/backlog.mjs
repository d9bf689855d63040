// Feeds a camera's noisy pictures to an encoder that is slower than the camera.
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { paced } from './parts/pace.mjs';

const PICTURE_BYTES = 1280 * 720 * 1.5;
const dropsPictures = process.argv[2] === 'fixed';
const input = '-f rawvideo -pix_fmt yuv420p -s 1280x720 -i -';
const output = '-c:v libx264 -preset slow -threads 1 -f null -';
const ffmpeg = spawn('ffmpeg', `-v error ${input} ${output}`.split(' '), { stdio: ['pipe', 'ignore', 'inherit'] });
const noise = randomBytes(2 * PICTURE_BYTES);

for await (const index of paced(250, 20)) {
  if (dropsPictures && ffmpeg.stdin.writableNeedDrain) continue;
  ffmpeg.stdin.write(Buffer.from(noise.subarray(index * 999, index * 999 + PICTURE_BYTES)));
}
ffmpeg.stdin.destroy();
ffmpeg.kill('SIGKILL');
