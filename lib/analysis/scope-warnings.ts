import { sumBy } from '../base/collections.js';
import type { MisuseName } from '../protocol/misuse.js';
import { MISSING_REASONS, THINNED } from '../protocol/packed-count.js';
import type { Recording, ScopeData, Warning } from '../recording/model.js';
import { joinedRuns, tablesWith, valuesOf } from './passes.js';

// V8's compiler and collector threads take a few milliseconds beside any short program.
const LOW_COVERAGE = { share: 0.4, otherNs: 10e6 };
const RAW_EVENT = /^r(0x)?[\da-f]+(:[uk]+)?$|\/.*=/i;

const MISUSE_ADVICE: Record<MisuseName, string> = {
  crossed:
    'end() while a call begun inside it was still open. The times here are right, but NVTX swaps the two ranges; use start() for calls that overlap',
  endWithoutBegin: 'end() without begin()',
  setWithoutCall: 'set() with no call open',
  badField: 'set() with an undeclared field, or a value that is no finite number',
  badId: "an id that is no finite number or 64-bit bigint, or an idOf that threw. The call's index took its place",
  promiseInSyncCall:
    'run() or wrap() around a function that returned a promise, so only its synchronous part was measured. Use runAsync() or wrapAsync()',
  badNumber:
    'ticks that are no number, work that ends before it starts, or a record() without a range. It was left out',
  badSide: "a wait() whose side is neither 'input' nor 'output'. It counted as input",
  openAcrossAwait:
    'several calls of begin() were open across an await. Each end() closes the latest, so they may have swapped times. Use start() or runAsync()',
  spanEndedTwice: 'end() on a span that had ended',
  ambiguousSet: "set() on the scope while several of its spans were open. Use the span's own set()",
};

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

function isAlwaysZero(scope: ScopeData, event: string): boolean {
  const columns = tablesWith(scope, event).flatMap((table) => valuesOf(table, event) ?? []);
  return columns.some((values) => values.includes(0)) && !columns.some((values) => values.some((value) => value > 0));
}

function scopeWarnings(recording: Recording, scope: ScopeData): Warning[] {
  const warnings: Warning[] = [];
  const warn = (code: string, message: string): void => {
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
      `${counted(scope.unfinished, 'call')} began but did not end during the capture, and the figures leave them out. The last next() needs an end() too`,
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
  const share = scope.sampledOwnNs / (scope.sampledOwnNs + scope.sampledOtherNs);
  if (share < LOW_COVERAGE.share && scope.sampledOtherNs >= LOW_COVERAGE.otherNs) {
    warn(
      'low-coverage',
      `its counters cover the calling thread, which did about ${Math.round(100 * share)}% of the work during its calls. Other threads did the rest. Declare it with { threads: 'process' } to count them too`,
    );
  }
  const unjoined = scope.kind === 'frames' ? sumBy(joinedRuns(recording, scope), (run) => run.unjoined) : 0;
  if (unjoined > 0) {
    warn(
      'passes-differ',
      `the passes saw different frames: ${counted(unjoined, 'call')} had no partner in another pass. Give frames ids that are the same in every execution, or count fewer events`,
    );
  }
  for (const [event, { role }] of scope.metrics) {
    if (role === 'event' && RAW_EVENT.test(event) && isAlwaysZero(scope, event)) {
      warn(
        'always-zero',
        `${event} read 0 in every call, as a PMU does for a code that it lacks. Check it against this CPU's event list`,
      );
    }
  }
  for (const [name, count] of scope.misuses) {
    const advice =
      scope.kind === 'gauge' ? 'set() with a value that is no number. It was left out' : MISUSE_ADVICE[name];
    warn('misuse', `${counted(count, 'time')}, ${advice}`);
  }
  return warnings;
}

export function recordingWarnings(recording: Recording): Warning[] {
  const { warnings, scopes, stages, gauges, clocks, devices } = recording;
  const unsynced = new Set(devices.filter(({ syncPoints }) => syncPoints === 0).map(({ name }) => name));
  return [
    ...warnings,
    ...[...scopes, ...stages, ...gauges, ...clocks].flatMap((scope) => scopeWarnings(recording, scope)),
    ...[...unsynced].map((name) => ({
      code: 'device-unsynced',
      message: `The device ${name} had no sync() during the capture, so its work has lengths but no place on the timeline.`,
    })),
  ];
}
