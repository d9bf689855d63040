// Runs the benchmarks, each in a process of its own: all of them, or those named.
//   npm run bench -- calls load
import { cpus } from 'node:os';
import { buildAddon, runNode } from '../scripts/run.mjs';

const BENCHMARKS = [
  'whole',
  'many',
  'holds',
  'calls',
  'frames',
  'nsys',
  'import',
  'threads',
  'load',
  'rolling',
  'live',
  'process',
  'loop',
  'decode',
  'stacks',
  'auto',
  'children',
  'components',
  'compare',
  'gate',
  'report',
  'server',
];
const chosen = process.argv.length > 2 ? process.argv.slice(2) : BENCHMARKS;
if (chosen.some((name) => !BENCHMARKS.includes(name))) {
  console.error(`The benchmarks are: ${BENCHMARKS.join(', ')}.`);
  process.exit(2);
}

buildAddon('bench');
console.log(`${cpus()[0].model}, ${cpus().length} cores, Node ${process.version}`);
for (const name of chosen) {
  console.log(`\n${name}`);
  runNode(`bench/${name}.mjs`);
}
