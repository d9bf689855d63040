// What fails a build, on runs that the tests draw.
import { expect } from 'vitest';
import { normal, uniformFrom } from '../../bench/synthetic.mjs';
import { makeComparison } from '../../lib/analysis/compare/compare.ts';
import { moreFailuresIn } from '../../lib/analysis/compare/verdict/run-totals.ts';
import { importCsv } from '../../lib/recording/csv/import.ts';
import { test } from '../support/project.js';

const QUIET = [1, 1.002, 0.998, 1.001, 0.999];
const NOISY = [1, 1.6, 0.7, 1.3, 0.8];
const times = (factor, runs = QUIET) => runs.map((each) => factor * each);
const STRICT = { failAbove: 3, failUnknown: true };

/** Each scope has one call a run, of so many seconds. A call of under 0 s has failed. */
function sideOf({ elapsed, cpu = elapsed, memory = QUIET, ...scopes }) {
  const rows = Object.entries(scopes).flatMap(([name, runs]) =>
    runs.map((seconds, run) => `${name},${run},${Math.abs(seconds)},${Number(seconds < 0)}`),
  );
  const recording = importCsv('side', [
    ['side.csv', Buffer.from(`scope,run,elapsed_s,outcome:failed\n${rows.join('\n')}`)],
  ]);
  for (const scope of recording.scopes) {
    const [domain] = scope.name.split(':');
    scope.declared = { domain, madeBy: { 'node-av': 'library', wrapped: 'wrap' }[domain] };
  }
  if (elapsed) recording.processes.push({ cpu: 'any', cores: 1, kernel: '6' });
  elapsed?.forEach((seconds, run) =>
    recording.usage.set(run, {
      of: 'command',
      elapsedNs: 1e9 * seconds,
      cpuNs: 1e9 * cpu[run],
      peakBytes: 1e8 * memory[run],
    }),
  );
  return recording;
}

function failuresOf(base, next, options = STRICT) {
  const { gate } = makeComparison({ base: sideOf({ f: QUIET, ...base }), new: sideOf({ f: QUIET, ...next }) }, options);
  const failures = gate.objections.filter(({ fails }) => fails);
  expect(gate.passes).toBe(failures.length === 0);
  return failures.map(({ whole, scope, because }) => `${whole ?? scope} ${because}`);
}

test.for([
  ['is the same', {}, []],
  ['is slower outside its scopes', { elapsed: times(1.1), cpu: QUIET }, ['elapsed slower']],
  ['works more in the same time', { cpu: times(1.1) }, ['cpu slower']],
  ['works more, and ends sooner', { elapsed: times(0.6), cpu: times(1.1) }, []],
  ['is only larger', { memory: times(2) }, []],
  ['is noisy', { elapsed: NOISY, cpu: QUIET }, ['elapsed not-ruled-out']],
  ['may be faster, and is not slower', { elapsed: [0.94, 0.97, 1, 0.95, 0.995] }, []],
  ['has a new scope that only fails', { elapsed: times(0.5), added: times(-0.1) }, ['elapsed failed']],
  ['has a new scope, which it covers', { added: times(0.5) }, []],
])('a whole run that %s', ([, next, expected]) => {
  expect(failuresOf({ elapsed: QUIET }, { elapsed: QUIET, ...next })).toEqual(expected);
});

test('with --scope, only that scope decides', () => {
  expect(failuresOf({ elapsed: QUIET }, { elapsed: times(2) }, { ...STRICT, scope: 'f' })).toEqual([]);
});

test.for([
  ['node-av:mux', 0.005, times(0.005, NOISY), []],
  ['node-av:mux', 0.005, times(0.01), []],
  ['node-av:mux', 0.005, times(0.1), ['slower']],
  ['node-av:mux', 0.5, times(0.5, NOISY), ['not-ruled-out']],
  ['wrapped:mux', 0.005, times(0.005, NOISY), []],
  ['wrapped:mux', 0.005, times(0.01), ['slower']],
  ['own:mux', 0.005, times(0.005, NOISY), ['not-ruled-out']],
])('%s, with %d of the run, and then %j, fails it as %j', ([name, share, next, reasons]) => {
  expect(failuresOf({ elapsed: QUIET, [name]: times(share) }, { elapsed: QUIET, [name]: next })).toEqual(
    reasons.map((reason) => `${name} ${reason}`),
  );
});

test('a scope that was renamed is not ruled out', () => {
  expect(failuresOf({ old: QUIET }, { renamed: times(3) })).toEqual(['old only-base', 'renamed only-new']);
  expect(failuresOf({ old: QUIET }, { renamed: times(3) }, { failAbove: 3 })).toEqual([]);
});

test.for([
  ['in every run', QUIET, times(-0.1), { failAbove: 3 }, ['g failed']],
  ['in one run', QUIET, QUIET.with(2, -0.1), { failAbove: 3 }, []],
  ['in one run', QUIET, QUIET.with(2, -0.1), STRICT, ['g failed']],
  ['as in the base', QUIET.with(0, -0.1), QUIET.with(2, -0.1), STRICT, []],
])('calls that fail %s', ([, base, next, options, expected]) => {
  expect(failuresOf({ g: base }, { g: next }, options)).toEqual(expected);
});

test.for([
  ['7/76 7/77', '15/156 15/157', undefined],
  ['7/76 7/77', '30/156 30/157', 'always'],
  ['1/100 1/100', '2/100 2/100', 'always'],
  ['1/100 1/100', '1/100 40/100', 'at-times'],
  ['1/100 3/100', '1/100 4/100', undefined],
])('with %s calls failed in the base, %s are more %s', ([base, next, expected]) => {
  const runs = (text) =>
    text
      .split(' ')
      .map((run) => run.split('/').map(Number))
      .map(([failed, calls]) => ({ failed, calls }));
  expect(moreFailuresIn({ base: runs(base), new: runs(next) })).toBe(expected);
});

test('a build that is 2% faster passes, with runs that differ by 1.5%', () => {
  const random = uniformFrom(1);
  const runs = (factor) => QUIET.map(() => factor * Math.exp(0.015 * normal(random)));
  const failures = Array.from({ length: 100 }, () => failuresOf({ f: runs(1) }, { f: runs(0.98) }));
  expect(failures.filter(({ length }) => length > 0).length).toBeLessThanOrEqual(5);
});
