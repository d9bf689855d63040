// ffmpeg writes pictures to its descriptor 3, and Node passes them on over a slow link.
import { spawn } from 'node:child_process';
import { Readable } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';

const bytesPerMs = process.argv[2] === 'fixed' ? 30_000 : 3000;
const raw = '-f rawvideo -pix_fmt gray';
const ffmpeg = spawn('ffmpeg', `-v error ${raw} -s 256x256 -i pipe:0 ${raw} pipe:3`.split(' '), {
  stdio: ['pipe', 'pipe', 'inherit', 'pipe'],
});

Readable.from(Array(150).fill(Buffer.alloc(256 * 256))).pipe(ffmpeg.stdin);
for await (const chunk of ffmpeg.stdio[3]) await delay(chunk.length / bytesPerMs);
