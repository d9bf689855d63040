// Joins the calls and marks of a journey's steps by their ids, by their links where the ids are only indexes, or by
// their timecodes where each step may count time in its own unit.
import { invalid, shown, suggestion } from '../../../base/checks.js';
import { sumBy } from '../../../base/collections.js';
import { messageOf } from '../../../base/errors.js';
import { ascendingOrder } from '../../../base/order.js';
import type { Warning } from '../../../base/warnings.js';
import { labelsWithRole } from '../../../protocol/meaning.js';
import { isCalled } from '../../../protocol/scope-names.js';
import { msOfTimecode } from '../../../protocol/timecodes.js';
import { checkLimit, EXACT_CALLS, SHORTER_WINDOW } from '../../../recording/limits.js';
import type { JourneyData, Recording } from '../../../recording/model.js';
import { countCalls, hasCalls, type ScopeData } from '../../../recording/scope-data.js';
import { type CallTable, frameKey, type MarkTable } from '../../../recording/tables.js';
import { collectTables } from '../../../recording/whole-tables.js';
import { firstPassTest } from '../../scopes/passes.js';
import { sizeFieldsOf } from '../call.js';

export const ABSENT = -1;

/** One run's frames, in the order that they entered. */
export interface JoinedJourney {
  run: number;
  /** By step. A mark is a call that takes no time. */
  tables: (CallTable | undefined)[];
  /** By step, then by frame: its row in the step's table, or `ABSENT`. */
  rows: Int32Array[];
  /** Ids that a step has more than once. They are left out, because nothing tells which calls belong together. */
  ambiguous: (number | string)[];
  /** Some calls of the last step have no link to the first, so a frame may only seem never to have left. */
  hasLostLinks: boolean;
}

/** The recording's own journeys, and one of these steps if they are given. */
export function journeysOf({ journeys }: Recording, steps: readonly string[] | undefined): JourneyData[] {
  return steps ? [{ name: steps.join(','), steps }, ...journeys] : journeys;
}

function scopeOfStep({ scopes }: Recording, { name, domain }: JourneyData, step: string): ScopeData {
  const onHost = scopes.filter(({ device }) => device === undefined);
  const exact = onHost.filter((scope) => scope.name === step || scope.name === `${domain}:${step}`);
  const found = exact.length > 0 ? exact : onHost.filter((scope) => isCalled(scope.name, step));
  if (found.length === 1) return found[0];
  const names = (found.length > 0 ? found : onHost).map((scope) => scope.name);
  const problem =
    found.length > 0
      ? `could be ${names.join(' or ')}. Give its domain too.`
      : `has no calls or marks.${suggestion(step, names)}`;
  throw invalid(`The step ${shown(step)} of the journey ${name} ${problem}`);
}

/** Throws if a step is no scope, or the steps hold too much. */
function stepScopes(recording: Recording, journey: JourneyData): ScopeData[] {
  const scopes = journey.steps.map((step) => scopeOfStep(recording, journey, step));
  const twice = scopes.find((scope, index) => scopes.indexOf(scope) !== index);
  if (twice) throw invalid(`The journey ${journey.name} has ${twice.name} twice. Remove one.`);
  const records = sumBy(scopes, (scope) => countCalls(scope) || sumBy(scope.others, (marks) => marks.records));
  checkLimit(`The journey ${journey.name}`, records, 'calls and marks', EXACT_CALLS, SHORTER_WINDOW);
  return scopes;
}

/** A journey that a program declared must not make the rest of its recording unreadable, so it only gets a warning. */
export function usableSteps(recording: Recording, journey: JourneyData, warnings: Warning[]): ScopeData[] | undefined {
  try {
    return stepScopes(recording, journey);
  } catch (error) {
    if (!recording.journeys.includes(journey)) throw error;
    warnings.push({ code: 'journey-skipped', message: messageOf(error) });
    return undefined;
  }
}

function asCalls(marks: MarkTable): CallTable {
  const none = new Float64Array(marks.length);
  return { ...marks, call: none, elapsed: none, columns: new Map() };
}

/** All of a journey's calls are held at once, and of their columns it needs only the sizes. */
function withoutCounts(scope: ScopeData, table: CallTable): CallTable {
  const sizes = sizeFieldsOf(scope);
  return { ...table, columns: new Map([...table.columns].filter(([name]) => sizes.includes(name))) };
}

const chainAt = ({ thread, chain }: CallTable, row: number): string => `${thread[row]} ${chain?.[row] ?? 0}`;

/** Whether a call of the first step is followed by one of the last. Separate loops with a queue between them have no links. */
function areLinked(tables: JoinedJourney['tables']): boolean {
  const [first, last] = [tables.at(0), tables.at(-1)];
  if (!first?.chain || !last?.chain || tables.some((table) => table && !table.chain)) return false;
  const begun = new Set(Array.from(first.chain, (_, row) => chainAt(first, row)));
  return last.chain.some((chain, row) => chain !== 0 && begun.has(chainAt(last, row)));
}

/** By step, what gives a call's place in the video. Undefined unless every step has timecodes. */
function timecodeReaders(
  scopes: ScopeData[],
  tables: JoinedJourney['tables'],
): ((row: number) => number)[] | undefined {
  const readers = scopes.map(({ declared }, step) => {
    const [input, time] = (['input-time', 'time'] as const).map(
      (role) => labelsWithRole(declared?.meaning, role).at(0) ?? '',
    );
    return (row: number): number => {
      const labels = tables[step]?.labels?.[row];
      return msOfTimecode(labels?.[input] ?? labels?.[time]);
    };
  });
  return readers.some((msAt) => Number.isNaN(msAt(0))) ? undefined : readers;
}

function joinRun(run: number, scopes: ScopeData[], tables: JoinedJourney['tables']): JoinedJourney {
  const [frames, timecodes] = [new Map<number | string, number>(), timecodeReaders(scopes, tables)];
  const isLinked = !timecodes && areLinked(tables);
  // Two units may round one time to neighbouring milliseconds.
  const nearest = (ms: number, step: number): number =>
    (step > 0 ? [ms, ms - 1, ms + 1].find((each) => frames.has(each)) : ms) ?? ms;
  const most = sumBy(tables, (table) => table?.length ?? 0);
  const enteredNs = new Float64Array(most);
  const ambiguous = new Map<number, number | string>();
  const rows = tables.map((table, step) => {
    const own = new Int32Array(frames.size + (table?.length ?? 0)).fill(ABSENT);
    for (let row = 0; table && row < table.length; row++) {
      if (Number.isNaN(table.start[row] + table.elapsed[row] + table.frame[row])) continue;
      if (isLinked && !table.chain?.[row]) continue;
      const id = frameKey(table.frame[row], table.frameRest?.[row]);
      const key = timecodes ? nearest(timecodes[step](row), step) : isLinked ? chainAt(table, row) : id;
      if (Number.isNaN(key)) continue;
      let frame = frames.get(key);
      if (frame === undefined) {
        frames.set(key, (frame = frames.size));
        enteredNs[frame] = table.start[row];
      }
      if (own[frame] !== ABSENT) ambiguous.set(frame, id);
      own[frame] = row;
    }
    return own;
  });
  const order = ascendingOrder(enteredNs.subarray(0, frames.size)).filter((frame) => !ambiguous.has(frame));
  return {
    run,
    tables,
    rows: rows.map((own) => new Int32Array(order).map((frame) => (frame < own.length ? own[frame] : ABSENT))),
    ambiguous: [...ambiguous.values()],
    hasLostLinks:
      isLinked &&
      rows[rows.length - 1].some((row, frame) => row !== ABSENT && (rows[0].at(frame) ?? ABSENT) === ABSENT),
  };
}

/** Joins the first pass of each run. A step stands for its calls, or for its marks if it has no calls. */
export function joinJourney(recording: Recording, scopes: ScopeData[]): JoinedJourney[] {
  const isFirstPass = firstPassTest(recording.threads);
  const collected = collectTables(scopes, recording.read(scopes), ({ calls, marks }) => [
    ...[...calls].map(([scope, table]): [ScopeData, CallTable] => [scope, withoutCounts(scope, table)]),
    ...[...marks]
      .filter(([scope]) => !hasCalls(scope))
      .map(([scope, table]): [ScopeData, CallTable] => [scope, asCalls(table)]),
  ]);
  const bySteps = scopes.map(
    (scope) =>
      collected
        .get(scope)
        ?.filter((table) => (recording.processes.length === 0 ? table.pass === 0 : isFirstPass(table))) ?? [],
  );
  const runs = [...new Set(bySteps.flat().map(({ run }) => run))].sort((a, b) => a - b);
  return runs.map((run) =>
    joinRun(
      run,
      scopes,
      bySteps.map((tables) => tables.find((table) => table.run === run)),
    ),
  );
}
