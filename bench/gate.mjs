// How often five runs a side find 3% of extra work in a real decode, beside a noisy neighbour for each core.
// The peer is the same comparison without --together.
//   node bench/gate.mjs [TRIALS]
import { execFile, fork } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { root, runNode } from '../scripts/run.mjs';
import { cli, median, scratchFolder } from './measure.mjs';

const TRIALS = Number(process.argv[2] ?? 20);
const [PASSES, EXTRA_PASSES] = [100, 3];
const clip = join(scratchFolder(), 'clip.ivf');
runNode('examples/encode.mjs', [clip, '--frames', '4']);

/**
 * @param {number} extraPasses of the new side
 * @param {string[]} flags
 * @returns {Promise<import('framescope/analysis').ScopeComparison>}
 */
async function compare(extraPasses, flags) {
  const sides = [0, extraPasses].map((extra) => `node bench/gate-decode.mjs '${clip}' ${PASSES} ${extra}`);
  const [node, ...args] = cli('compare', '--exec', ...sides, '--json', ...flags);
  return JSON.parse((await promisify(execFile)(node, args, { cwd: root })).stdout).scopes[0];
}

const METHODS = { '--together': ['--together'], 'in turn': [] };
const CASES = [
  { name: '3% more work', extraPasses: EXTRA_PASSES, verdicts: ['slower'], word: 'found', least: 0.9, most: 1 },
  { name: 'identical', extraPasses: 0, verdicts: ['slower', 'faster'], word: 'called different', least: 0, most: 0.05 },
];
const percent = (/** @type {number} */ share) => `${(100 * share).toFixed(2)}%`;
const neighbours = Array.from({ length: availableParallelism() }, () => fork(join(root, 'bench/gate-neighbour.mjs')));

for (const { name, extraPasses, verdicts, word, least, most } of CASES) {
  for (const [method, flags] of Object.entries(METHODS)) {
    const scopes = [];
    while (scopes.length < TRIALS) scopes.push(await compare(extraPasses, flags));
    const count = (/** @type {string[]} */ wanted) => scopes.filter(({ verdict }) => wanted.includes(verdict)).length;
    const share = count(verdicts) / TRIALS;
    const target = flags.length === 0 ? '' : share >= least && share <= most ? ': met' : ': MISSED';
    const [change, width, noise] = [
      ({ estimate }) => estimate,
      ({ low, high }) => (high - low) / 2,
      ({ noise: ofRuns }) => ofRuns,
    ].map((figureOf) => percent(median(scopes.map((scope) => figureOf(scope.change)))));
    console.log(`${name.padEnd(14)}${method.padEnd(12)}${word} ${count(verdicts)} of ${TRIALS}${target}`);
    console.log(
      `  same ${count(['same'])}, inconclusive ${count(['unknown'])}; medians: change ${change} ± ${width}, runs vary by ${noise}`,
    );
  }
}
// Half of the new side's work is then a tail, which runs after the base has ended.
const doubled = [];
while (doubled.length < TRIALS / 4) doubled.push((await compare(PASSES, METHODS['--together'])).change.estimate);
console.log(`twice the work, --together: the median change is ${percent(median(doubled))}`);
for (const neighbour of neighbours) neighbour.kill();
