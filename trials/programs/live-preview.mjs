// Reads a live source from ffmpeg as it plays, and takes the checksum of all that comes.
import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { pipeline } from 'node:stream/promises';

const command = '-v error -nostdin -re -t 3 -i even.mp4 -an -vf scale=320:180 -f rawvideo -';
const ffmpeg = spawn('ffmpeg', command.split(' '), { stdio: ['ignore', 'pipe', 'inherit'] });
await pipeline(ffmpeg.stdout, createHash('sha256'));
