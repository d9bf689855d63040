import { sumBy } from '../../base/collections.js';
import type { Warning, WarningCode } from '../../base/warnings.js';
import { counted } from '../../base/words.js';
import type { MisuseName } from '../../protocol/misuse.js';
import { MISSING_REASONS, THINNED } from '../../protocol/packed-count.js';
import { EXACT_CALLS } from '../../recording/limits.js';
import type { Recording } from '../../recording/model.js';
import type { ScopeData } from '../../recording/scope-data.js';
import { threadNamesOf } from '../compare/match.js';
import { inBuckets } from './buckets.js';
import { firstPassTest, joinedRuns } from './passes.js';

// V8's compiler and collector threads take a few milliseconds beside any short program.
const LOW_COVERAGE = { share: 0.4, otherNs: 10e6 };
const RAW_EVENT = /^r(0x)?[\da-f]+(:[uk]+)?$|\/.*=/i;

const MISUSE_ADVICE: Record<MisuseName, string> = {
  crossed:
    'end() while a call begun inside it was still open. The times here are right, but NVTX swaps the two ranges; use start() for calls that overlap',
  endWithoutBegin: 'end() without begin()',
  setWithoutCall: 'set(), label() or setId() with no call open',
  badField: 'set() with an undeclared field, or a value that is no finite number',
  badLabel: 'label() with an undeclared name, or a text that is no string',
  badId: "an id that is no finite number or 64-bit bigint, or an idOf that threw. The call's index took its place",
  promiseInSyncCall:
    'run() or wrap() around a function that returned a promise, so only its synchronous part was measured. Use runAsync() or wrapAsync()',
  badNumber:
    'ticks that are no number, work that ends before it starts, or a record() without a range. It was left out',
  badSide: "a wait() whose side is neither 'input' nor 'output'. It counted as input",
  openAcrossAwait:
    'several calls of begin() were open across an await. Each end() closes the latest, so they may have swapped times. Use start() or runAsync()',
  frozenThenable:
    'a call ended early, because it returned a frozen thenable, which cannot be followed. Use runAsync(), or return a promise',
  generatorInCall:
    'the function returned a generator, whose work comes later and was not measured. Wrap the work inside the generator, or the calls of its next()',
  spanEndedTwice: 'end() on a span that had ended',
  ambiguousSet: "set(), label() or setId() on the scope while several of its spans were open. Use the span's own",
};

/** For each scope that has passes, the calls that one pass had and another lacked. */
function countUnjoined(recording: Recording): Map<ScopeData, number> {
  const inPasses = recording.scopes.filter(
    ({ kind, executions }) => kind === 'frames' && !executions.every(firstPassTest(executions)),
  );
  const threadNames = threadNamesOf(recording);
  const unjoined = new Map<ScopeData, number>();
  for (const { item, tables } of inBuckets([recording], inPasses, (scope) => [scope]))
    unjoined.set(item, (unjoined.get(item) ?? 0) + sumBy(joinedRuns(tables[0], threadNames), (run) => run.unjoined));
  return unjoined;
}

/** For each scope that counts raw events, those that have a value and never one above 0. */
function findAlwaysZero(recording: Recording): Map<ScopeData, string[]> {
  const greatest = new Map<ScopeData, Map<string, number>>();
  for (const scope of recording.scopes) {
    const raw = [...scope.metrics].filter(([name, { role }]) => role === 'event' && RAW_EVENT.test(name));
    if (raw.length > 0) greatest.set(scope, new Map(raw.map(([name]) => [name, -Infinity])));
  }
  for (const { calls } of recording.read([...greatest.keys()])) {
    for (const [scope, { columns }] of calls) {
      const own = greatest.get(scope);
      own?.forEach((most, name) => {
        own.set(name, columns.get(name)?.values.reduce((a, b) => (b > a ? b : a), most) ?? most);
      });
    }
  }
  return new Map([...greatest].map(([scope, own]) => [scope, [...own.keys()].filter((name) => own.get(name) === 0)]));
}

function scopeWarnings(scope: ScopeData, unjoined = 0, alwaysZero: string[] = []): Warning[] {
  const warnings: Warning[] = [];
  const warn = (code: WarningCode, message: string): void => {
    warnings.push({ code, message: `${scope.name}: ${message}.` });
  };
  if (scope.dropped > 0) {
    warn(
      'dropped',
      `${counted(scope.dropped, 'record')} did not fit the buffer, and the figures leave them out. Record fewer calls, or to a faster disk`,
    );
  }
  if (scope.unfinished > 0) {
    warn(
      'unfinished',
      `${counted(scope.unfinished, 'call')} began but did not end during the capture, and the figures leave them out${scope.declared?.madeBy ? '' : '. If they came from next(), the last one needs an end() too'}`,
    );
  }
  if (scope.givenUp > 0) {
    warn(
      'unfinished',
      `${counted(scope.givenUp, 'call')} went over the limit of 65,536 open spans, or 4,096 nested calls, on a thread. The oldest were given up, and the figures leave them out. End every call, and keep fewer open at once`,
    );
  }
  const uncounted = [...scope.metrics.values()].some(({ missingBecause }) =>
    missingBecause.has(MISSING_REASONS[THINNED]),
  );
  if (scope.thinned > 0 || uncounted) {
    const what = [
      uncounted && 'counters were read on only some calls',
      scope.thinned > 0 && `${counted(scope.thinned, 'call')} had no record`,
    ].filter(Boolean);
    warn(
      'thinned',
      `to stay under maxOverhead, ${what.join(', and ')}. The number of calls is exact. Statistics and totals cover only those kept. Fewer are kept while calls come fast, so they lean towards the slower stretches`,
    );
  }
  const otherNs = Math.max(0, scope.sampledOtherNs - scope.startupNs);
  const share = scope.sampledOwnNs / (scope.sampledOwnNs + otherNs);
  if (share < LOW_COVERAGE.share && otherNs >= LOW_COVERAGE.otherNs) {
    const cure = scope.declared?.madeBy ? '' : ". Declare it with { threads: 'process' } to count them too";
    warn(
      'low-coverage',
      `its counters cover the calling thread, which did about ${Math.round(100 * share)}% of the work during its calls. Other threads did the rest${cure}`,
    );
  }
  if (unjoined > 0) {
    warn(
      'passes-differ',
      `the passes saw different frames: ${counted(unjoined, 'call')} had no partner in another pass. Give frames ids that are the same in every execution, or count fewer events`,
    );
  }
  for (const event of alwaysZero) {
    warn(
      'always-zero',
      `${event} read 0 in every call, as a PMU does for a code that it lacks. Check it against this CPU's event list`,
    );
  }
  for (const [name, count] of scope.misuses) {
    const advice =
      scope.kind === 'gauge' ? 'set() with a value that is no number. It was left out' : MISUSE_ADVICE[name];
    warn('misuse', `${counted(count, 'time')}, ${advice}`);
  }
  return warnings;
}

/** Some warnings arise while the calls are decoded, so call this after reading them. */
export function recordingWarnings(recording: Recording): Warning[] {
  const { warnings, scopes, stages, gauges, clocks, devices, window } = recording;
  const [unjoined, alwaysZero] = [countUnjoined(recording), findAlwaysZero(recording)];
  const unsynced = new Set(devices.filter(({ syncPoints }) => syncPoints === 0).map(({ name }) => name));
  return [
    ...warnings,
    ...[...scopes, ...stages, ...gauges, ...clocks].flatMap((scope) =>
      scopeWarnings(scope, unjoined.get(scope), alwaysZero.get(scope)),
    ),
    ...[...unsynced].map((name): Warning => ({
      code: 'device-unsynced',
      message: `The device ${name} had no sync() ${window ? 'in or near the window' : 'during the capture'}, so its work has lengths but no place on the timeline.`,
    })),
  ];
}

export function noCallsWarnings({ window, warnings }: Recording): Warning[] {
  // The calls may be in the part that is lost or unknown, and that has a warning already.
  if (!window && warnings.some(({ code }) => code === 'truncated' || code === 'unknown-data')) return [];
  const message = window
    ? 'No call began in the window. Choose another: since and until count from the start of the run.'
    : 'No scope was called during the capture. Wrap the work in a range or a frame scope, or name its function with --wrap.';
  return [{ code: 'no-calls', message }];
}

export function approximationWarnings(results: ({ approximate?: true } | null)[]): Warning[] {
  if (!results.some((result) => result?.approximate)) return [];
  return [
    {
      code: 'approximate',
      message: `There are over ${EXACT_CALLS.toLocaleString('en')} calls or samples, so figures that depend on rank are marked as approximate. Percentiles are within 0.1%. Counts, totals, means and extremes are exact. A shorter window makes everything exact.`,
    },
  ];
}
