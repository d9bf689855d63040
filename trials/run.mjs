// The scoreboard: npm run trials [-- NAME...]. docs/trials.md has the method.
import { join, relative } from 'node:path';
import { root } from '../scripts/run.mjs';
import { trialCores, watchingOthers } from './cores.mjs';
import { makeInputs } from './inputs.mjs';
import { SCREEN, VERDICTS } from './judge.mjs';
import { perform } from './perform.mjs';
import { readTrials } from './trial.mjs';

const OUT = join(root, 'trials/out');
const INPUTS = join(OUT, '_inputs');
const COLUMNS = [...VERDICTS, 'not run'];
// When others take more than this, a twin may gain nothing, and a finding about the run queue may be true.
const MOST_FOREIGN_CORES = 0.15;

/** @typedef {import('./trial.mjs').Trial} Trial */

/** @type {(reason: string) => never} */
function refuse(reason) {
  console.error(reason);
  process.exit(2);
}

/** @type {(trials: Trial[], starts: string[]) => Trial[]} */
function select(trials, starts) {
  const unknown = starts.find((start) => !trials.some(({ name }) => name.startsWith(start)));
  if (unknown !== undefined)
    refuse(`No trial's name begins with "${unknown}". There are: ${trials.map(({ name }) => name).join(', ')}.`);
  return trials.filter(({ name }) => starts.length === 0 || starts.some((start) => name.startsWith(start)));
}

/** @type {(trial: Trial) => import('./perform.mjs').Outcome} */
function performUndisturbed(trial) {
  const [outcome, foreignCores] = watchingOthers(() => perform(trial, INPUTS, join(OUT, trial.name)));
  if (foreignCores <= MOST_FOREIGN_CORES) return outcome;
  return { verdict: 'not run', why: `other programs took ${foreignCores.toFixed(1)} of its 2 cores` };
}

/** @type {(title: string, cells: (string | number)[]) => void} */
function printTotals(title, cells) {
  console.log(title.padEnd(16) + cells.map((cell) => String(cell).padStart(13)).join(''));
}

if (process.platform !== 'linux' || trialCores().length < 2) refuse('The trials need Linux, and two cores.');
const trials = select(readTrials(join(root, 'trials/programs')), process.argv.slice(2));
const nameWidth = Math.max(...trials.map(({ name }) => name.length));
makeInputs(INPUTS);

const outcomes = trials.map((trial) => {
  const { verdict, truth = '', why } = performUndisturbed(trial);
  console.log(`${verdict.padEnd(12)} ${trial.name.padEnd(nameWidth)}  ${truth}`.trimEnd());
  const detail = `${' '.repeat(15)}${why}`;
  if (why) console.log(detail.length > SCREEN.columns && truth ? `${detail.slice(0, SCREEN.columns - 1)}…` : detail);
  return { verdict, isHealthy: Boolean(trial.healthy) };
});

console.log();
printTotals('', COLUMNS);
for (const [title, group] of Object.entries({
  'with a problem': outcomes.filter(({ isHealthy }) => !isHealthy),
  healthy: outcomes.filter(({ isHealthy }) => isHealthy),
  all: outcomes,
})) {
  printTotals(
    title,
    COLUMNS.map((column) => group.filter(({ verdict }) => verdict === column).length),
  );
}
console.log(`\nEach trial's screen and recording are in ${relative('.', OUT)}.`);
