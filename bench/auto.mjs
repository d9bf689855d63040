// What the preload costs an unchanged program: at its start, and in real work under `record --auto`.
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root, runNode } from '../scripts/run.mjs';
import { msOfCommand, paired, printRatio, scratchFolder } from './measure.mjs';
import { compareServers } from './serving.mjs';
import { compareSides } from './turns.mjs';

const folder = scratchFolder();
mkdirSync(join(folder, 'node_modules'));
symlinkSync(root, join(folder, 'node_modules/framescope'));
const preload = { real: join(root, 'dist/auto.cjs'), named: join(root, 'dist/auto.cjs') };
const request = { directory: folder, session: 'bench', run: 0, pass: 0, inPasses: false, auto: { preload, wraps: [] } };
const recording = { FRAMESCOPE_RECORD: JSON.stringify(request) };

for (const [name, flag, file, env, atMost] of [
  ['--require framescope/auto', '--require', 'empty.cjs', {}, 1.5],
  ['--import framescope/auto', '--import', 'empty.mjs', {}, 1.5],
  ['--require, and a capture', '--require', 'empty.cjs', recording],
]) {
  writeFileSync(join(folder, file), '');
  // Without variables such as NODE_EXTRA_CA_CERTS, which slow every start and would flatter us.
  const start = (/** @type {string[]} */ ...flags) =>
    msOfCommand([process.execPath, ...flags, file], { cwd: folder, env });
  printRatio(name, file, await paired(() => start(flag, 'framescope/auto'), start, 61), { atMost, unit: 'ms' });
}

const auto = { execArgv: ['--require', join(root, 'dist/auto.cjs')], env: { ...process.env, ...recording } };
await compareServers(auto);

const clip = join(folder, 'clip.ivf');
runNode('examples/encode.mjs', [clip, '--size', '1920x1080', '--frames', '48']);
const jobs = {
  'sharp, a thumbnail of 1920x1080': 'sharp',
  'node-av, dav1d at 1920x1080': clip,
  'The same with await': `await:${clip}`,
};
for (const [title, job] of Object.entries(jobs)) {
  console.log(title);
  const sides = { plain: { profiler: 'plain' }, 'record --auto': { profiler: 'plain', ...auto, atMost: 1.01 } };
  if (job === 'sharp') sides["inside the program's span"] = { profiler: 'span', ...auto, atMost: 1.01 };
  await compareSides(job, sides, folder);
}
