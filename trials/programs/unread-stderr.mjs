// Feeds pictures to a talkative ffmpeg, and gives up on it after four seconds.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Readable } from 'node:stream';

const ffmpeg = spawn('ffmpeg', '-f rawvideo -pix_fmt gray -s 160x120 -i - -vf showinfo -f null -'.split(' '));
if (process.argv[2] === 'fixed') ffmpeg.stderr.resume();
ffmpeg.stdout.resume();
// Killing it breaks the pipe.
ffmpeg.stdin.on('error', () => {});
setTimeout(() => ffmpeg.kill('SIGKILL'), 4000).unref();

Readable.from(Array(3000).fill(Buffer.alloc(160 * 120))).pipe(ffmpeg.stdin);
await once(ffmpeg, 'exit');
