// How often five runs a side find 3% of extra work in a real decode, beside a noisy neighbour for each core.
// The peer is the same comparison without --together. Then, how often a transcode passes against itself.
//   node bench/gate.mjs [TRIALS]
import { execFileSync, fork, spawnSync } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { root, runNode } from '../scripts/run.mjs';
import { cli, median, scratchFolder } from './measure.mjs';

/** @typedef {import('framescope/analysis').Comparison} Comparison */

const TRIALS = Number(process.argv[2] ?? 20);
const [PASSES, EXTRA_PASSES] = [100, 3];
const folder = scratchFolder();
const [clip, film] = [join(folder, 'clip.ivf'), join(folder, 'film.mp4')];
runNode('examples/encode.mjs', [clip, '--frames', '4']);

/**
 * @param {string[]} sides
 * @param {string[]} flags
 * @param {number} trials
 * @returns {Comparison[]}
 */
function compare(sides, flags, trials = TRIALS) {
  const [node, ...args] = cli('compare', '--exec', ...sides, '--json', ...flags);
  const options = { cwd: root, encoding: /** @type {const} */ ('utf8'), maxBuffer: Infinity };
  return Array.from({ length: trials }, () => JSON.parse(spawnSync(node, args, options).stdout));
}

const decodes = (/** @type {number} */ extraPasses) =>
  [0, extraPasses].map((extra) => `node bench/gate-decode.mjs '${clip}' ${PASSES} ${extra}`);
const percent = (/** @type {number} */ share) => `${(100 * share).toFixed(2)}%`;
const differs = (/** @type {Comparison} */ { whole, scopes }) =>
  [...Object.values(whole), ...scopes].some(({ verdict }) => verdict === 'slower' || verdict === 'faster');

/**
 * @param {string} name
 * @param {Pick<Comparison['scopes'][0], 'verdict' | 'change'>[]} judged
 */
function printVerdicts(name, judged) {
  const counts = ['slower', 'faster', 'same', 'unknown'].map(
    (wanted) => `${wanted} ${judged.filter(({ verdict }) => verdict === wanted).length}`,
  );
  const [change, width] = [({ estimate }) => estimate, ({ low, high }) => (high - low) / 2].map((figureOf) =>
    percent(median(judged.map((each) => figureOf(each.change)))),
  );
  console.log(`  ${name.padEnd(12)}${counts.join(', ')}; median change ${change} ± ${width}`);
}

const METHODS = { '--together': ['--together'], 'in turn': [] };
const CASES = [
  {
    name: '3% more work',
    extraPasses: EXTRA_PASSES,
    word: 'found',
    counts: (/** @type {Comparison} */ { scopes }) => scopes[0].verdict === 'slower',
    isMet: (/** @type {number} */ share) => share >= 0.9,
  },
  {
    name: 'identical',
    extraPasses: 0,
    word: 'differ in any verdict',
    counts: differs,
    isMet: (/** @type {number} */ share) => share <= 0.05,
  },
];
const neighbours = Array.from({ length: availableParallelism() }, () => fork(join(root, 'bench/gate-neighbour.mjs')));

for (const { name, extraPasses, word, counts, isMet } of CASES) {
  for (const [method, flags] of Object.entries(METHODS)) {
    const results = compare(decodes(extraPasses), flags);
    const count = results.filter(counts).length;
    const target = flags.length === 0 ? '' : isMet(count / TRIALS) ? ': met' : ': MISSED';
    console.log(`${name.padEnd(14)}${method.padEnd(12)}${word} ${count} of ${TRIALS}${target}`);
    printVerdicts(
      'the scope',
      results.map(({ scopes }) => scopes[0]),
    );
    printVerdicts(
      'whole CPU',
      results.map(({ whole }) => whole.cpu),
    );
  }
}
// Half of the new side's work is then a tail, which runs after the base has ended.
const doubled = compare(decodes(PASSES), ['--together'], TRIALS / 4).map(({ scopes }) => scopes[0].change.estimate);
console.log(`twice the work, --together: the median change is ${percent(median(doubled))}`);
for (const neighbour of neighbours) neighbour.kill();

const sources = '-v error -f lavfi -i testsrc2=size=1280x720:rate=30 -f lavfi -i sine=440:r=48000 -t 3 -ac 2';
execFileSync('ffmpeg', [...sources.split(' '), '-pix_fmt', 'yuv420p', film]);
const transcode = `node bench/gate-transcode.mjs '${film}' '${folder}'/$FRAMESCOPE_SIDE.mp4`;
const gated = compare([transcode, transcode], '--together --auto --stacks --fail-above 3 --fail-unknown'.split(' '));
const [passed, differed] = [gated.filter(({ gate }) => gate?.passes).length, gated.filter(differs).length];
const isMet = passed >= 0.95 * TRIALS && differed <= 0.05 * TRIALS;
console.log(
  `a transcode against itself passes ${passed} and differs ${differed} of ${TRIALS}: ${isMet ? 'met' : 'MISSED'}`,
);
printVerdicts(
  'whole CPU',
  gated.map(({ whole }) => whole.cpu),
);
