import { makeComparison } from '../../lib/analysis/compare/compare.ts';
import { importCsv } from '../../lib/recording/csv/import.ts';
import { codesOf } from './project.js';

/** Compares CSV texts, one for each run. Gives the first scope, with the codes of all warnings. */
export function compareTexts(base, next, options) {
  const read = (runs) =>
    importCsv(
      'side',
      [runs].flat().map((text) => ['run.csv', Buffer.from(text)]),
    );
  const result = makeComparison({ base: read(base), new: read(next) }, options);
  return { ...result.scopes[0], codes: codesOf(result) };
}

/** One run, in which each frame takes `msOf(frame)`. */
export const runText = (frames, msOf) =>
  `frame,elapsed_ms\n${Array.from({ length: frames }, (_, frame) => `${frame},${msOf(frame)}`).join('\n')}`;

/** A run for each time, which all its frames take. */
export const steadyRuns = (times, frames = 20) => times.map((ms) => runText(frames, () => ms));

export function writeSides(project, base, next) {
  for (const [side, runs] of Object.entries({ base, new: next }))
    runs.forEach((text, run) => project.write(`${side}/${run}.csv`, text));
}
