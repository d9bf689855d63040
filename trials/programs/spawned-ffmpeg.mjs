// Has ffmpeg clean a clip up, through a chain of four filters.
import { spawn } from 'node:child_process';

const [stdio, cure] = process.argv.slice(2);
const denoiser = cure === 'fixed' ? 'hqdn3d' : 'nlmeans=s=3:p=5:r=9';
const filters = `scale=640:360,eq=contrast=1.1,${denoiser},unsharp`;
const command = `-v error -nostdin -y -t 1 -i even.mp4 -vf ${filters} -c:v libx264 -preset veryfast cleaned.mp4`;

spawn('ffmpeg', command.split(' '), { stdio }).stderr?.resume();
