// Makes the photos and clips that the programs read, from ffmpeg's test sources.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { run } from '../scripts/run.mjs';

/** @type {(size: string) => string} */
const photo = (size) => `-f lavfi -i mandelbrot=size=${size} -vf noise=alls=14 -frames:v 1 -q:v 3`;
const SCENE = '-f lavfi -i testsrc2=size=1280x720:rate=30 -f lavfi -i sine=440:r=48000';
const H264 = '-c:v libx264 -preset veryfast -bf 3 -g 60 -pix_fmt yuv420p -c:a aac -ac 2';

const RECIPES = {
  'small.jpg': photo('800x600'),
  'photo.jpg': photo('1600x1066'),
  'large.jpg': photo('2400x1600'),
  'panorama.jpg': '-f lavfi -i testsrc2=size=15000x8000 -frames:v 1',
  'even.mp4': `${SCENE} -t 12 ${H264}`,
  'burst.mp4': `${SCENE} -t 16 -vf noise=alls=40:allf=t:enable='between(t,8,10)' ${H264}`,
  'short.mp4': '-t 2 -i even.mp4 -an -c copy',
  'large.mp4': '-f lavfi -i testsrc2=size=1920x1080 -t 10 -preset ultrafast',
  'still.mp4':
    '-loop 1 -framerate 30 -i photo.jpg -frames:v 300 -c:v libx264 -preset superfast -g 30 -bf 2 -crf 20 -pix_fmt yuv420p',
};

/**
 * Leaves alone what these recipes have made before.
 * @param {string} folder
 * @returns {void}
 */
export function makeInputs(folder) {
  const stamp = join(folder, `made-${createHash('sha256').update(JSON.stringify(RECIPES)).digest('hex')}`);
  if (existsSync(stamp)) return;
  console.error('Making the inputs with ffmpeg…');
  mkdirSync(folder, { recursive: true });
  for (const [file, recipe] of Object.entries(RECIPES))
    run('ffmpeg', ['-v', 'error', '-nostdin', '-y', ...recipe.split(' '), file], { cwd: folder });
  writeFileSync(stamp, '');
}
