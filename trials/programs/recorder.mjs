// Feeds a small camera to ffmpeg in real time, and heeds its backpressure.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { paced } from './parts/pace.mjs';

const command = '-v error -y -f rawvideo -pix_fmt gray -s 640x360 -i - -c:v libx264 -preset ultrafast recorded.mp4';
const ffmpeg = spawn('ffmpeg', command.split(' '), { stdio: ['pipe', 'ignore', 'inherit'] });

for await (const index of paced(75, 40)) {
  if (!ffmpeg.stdin.write(Buffer.alloc(640 * 360, index))) await once(ffmpeg.stdin, 'drain');
}
ffmpeg.stdin.end();
