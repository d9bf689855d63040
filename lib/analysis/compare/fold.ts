// Folds a scope's runs into one value for each frame.
import { gather, identityOrder } from '../../base/order.js';
import { insertionSort } from '../../base/select.js';
import { type Cause, CAUSES } from '../../protocol/causes.js';
import type { Recording } from '../../recording/model.js';
import type { ScopeData } from '../../recording/scope-data.js';
import { type CallTable, filterRows, withoutFailed } from '../../recording/tables.js';
import { readWhole } from '../../recording/whole-tables.js';
import { ELAPSED, type JoinedRun, joinedRuns } from '../scopes/passes.js';
import { type Keys, matchRows, scatter, threadNamesOf, UNMATCHED } from './match.js';

export const AGGREGATES = ['median', 'mean'] as const;
export type Aggregate = (typeof AGGREGATES)[number];

export interface FoldOptions {
  /** How a frame's runs are folded. By their median, unless this says otherwise. */
  aggregate?: Aggregate;
  /** Leaves out each thread's first calls. */
  skip?: number;
}

export interface FoldedMetric {
  values: Float64Array;
  /** The sum of the frames' standard deviations across runs, and how many frames have one. */
  stdTotal: number;
  framesWithStd: number;
  /** Each frame's folded time in the pass that counted this metric. */
  elapsed: Float64Array;
}

export interface Folded extends Keys {
  metrics: Map<string, FoldedMetric>;
  elapsed: Float64Array;
  /** A metric's value for every frame, in each run. */
  runsOf: (metric: string) => Float64Array[];
  /** Each frame's time and its causes other than `cpu`. For a median, all come from the same runs, so they add up. */
  split: (aggregate: Aggregate) => { elapsed: Float64Array; causes: Map<Cause, Float64Array> };
}

function joinedArrays<T extends Float64Array | Uint32Array>(first: T, second: T): T {
  const result = new (first.constructor as new (length: number) => T)(first.length + second.length);
  result.set(first);
  result.set(second, first.length);
  return result;
}

/** Adds the frames that only `run` has, and gives them their rows in `partners`. */
function withNewFrames(keys: Keys, run: Keys, partners: Int32Array): Keys {
  if (!partners.includes(UNMATCHED)) return keys;
  const rows = identityOrder(partners.length).filter((row) => partners[row] === UNMATCHED);
  rows.forEach((row, index) => (partners[row] = keys.frame.length + index));
  const restOf = ({ frame, frameRest }: Keys): Float64Array => frameRest ?? new Float64Array(frame.length);
  return {
    frame: joinedArrays(keys.frame, gather(run.frame, rows)),
    frameRest: (keys.frameRest ?? run.frameRest) && joinedArrays(restOf(keys), gather(restOf(run), rows)),
    thread: joinedArrays(keys.thread, gather(run.thread, rows)),
    threadNames: keys.threadNames,
  };
}

function foldColumns(columns: Float64Array[], aggregate: Aggregate): Omit<FoldedMetric, 'elapsed'> {
  if (columns.length === 1) return { values: columns[0], stdTotal: 0, framesWithStd: 0 };
  const values = new Float64Array(columns[0].length);
  const sample = new Float64Array(columns.length);
  let stdTotal = 0;
  let framesWithStd = 0;
  for (let row = 0; row < values.length; row++) {
    let count = 0;
    let total = 0;
    for (const column of columns) if (!Number.isNaN(column[row])) total += sample[count++] = column[row];
    const mean = (values[row] = total / count);
    if (count < 2) continue;
    let squares = 0;
    for (let index = 0; index < count; index++) squares += (sample[index] - mean) ** 2;
    stdTotal += Math.sqrt(squares / (count - 1));
    framesWithStd++;
    if (aggregate === 'mean') continue;
    insertionSort(sample, 0, count - 1);
    values[row] = (sample[(count - 1) >> 1] + sample[count >> 1]) / 2;
  }
  return { values, stdTotal, framesWithStd };
}

/** A mask for each run: 1 for a frame where this run has the median time (or one of the middle two), else NaN. */
function middleRuns(times: Float64Array[]): Float64Array[] {
  return times.map((own, run) =>
    own.map((time, row) => {
      let count = 0;
      let rank = 0;
      for (let other = 0; other < times.length; other++) {
        const value = times[other][row];
        if (!Number.isNaN(value)) count++;
        if (value < time || (value === time && other < run)) rank++;
      }
      return !Number.isNaN(time) && (rank === (count - 1) >> 1 || rank === count >> 1) ? 1 : NaN;
    }),
  );
}

export function foldRuns(runs: JoinedRun[], aggregate: Aggregate = 'median'): Folded {
  const [{ frame, frameRest, thread, threadNames }] = runs;
  let keys: Keys = { frame, frameRest, thread, threadNames };
  const partners = runs.map((run, index) => {
    // A single run's rows are used as they are, so it needs no partners.
    if (index === 0) return new Int32Array(identityOrder(runs.length === 1 ? 0 : frame.length).buffer);
    const matched = matchRows(keys, run);
    keys = withNewFrames(keys, run, matched);
    return matched;
  });
  const aligned = (columnOf: (run: JoinedRun) => Float64Array | undefined): Float64Array[] =>
    runs.flatMap((run, index) => {
      const column = columnOf(run);
      return !column ? [] : [runs.length === 1 ? column : scatter(column, partners[index], keys.frame.length)];
    });

  const times = aligned(({ first }) => first.elapsed);
  const time = foldColumns(times, aggregate);
  const metrics = new Map([[ELAPSED, { ...time, elapsed: time.values }]]);
  for (const name of new Set(runs.flatMap(({ values }) => [...values.keys()]))) {
    if (name === ELAPSED) continue;
    const isLater = runs.some(({ ownElapsed }) => ownElapsed.has(name));
    const elapsed = isLater
      ? foldColumns(
          aligned((run) => run.ownElapsed.get(name) ?? run.first.elapsed),
          aggregate,
        ).values
      : time.values;
    metrics.set(name, {
      ...foldColumns(
        aligned(({ values }) => values.get(name)),
        aggregate,
      ),
      elapsed,
    });
  }
  const split: Folded['split'] = (by) => {
    const masks = by === 'median' && runs.length > 2 ? middleRuns(times) : undefined;
    const meanOf = (columns: Float64Array[]): Float64Array =>
      foldColumns(masks?.map((mask, run) => mask.map((one, row) => one * columns[run][row])) ?? columns, 'mean').values;
    const columnsOf = (cause: Cause): Float64Array[] =>
      aligned(({ first }) => first.causes?.get(cause)?.values ?? new Float64Array(first.length));
    const measured = CAUSES.filter((cause) => runs.some(({ first }) => first.causes?.has(cause)));
    return { elapsed: meanOf(times), causes: new Map(measured.map((cause) => [cause, meanOf(columnsOf(cause))])) };
  };
  const runsOf: Folded['runsOf'] = (name) =>
    name === ELAPSED
      ? times
      : aligned(({ values, first }) => values.get(name) ?? new Float64Array(first.length).fill(NaN));
  return { ...keys, metrics, elapsed: time.values, runsOf, split };
}

/** `tables` must belong to one scope, and must not be empty. */
export function foldTables(
  tables: CallTable[],
  threadNames: readonly string[],
  { aggregate, skip = 0 }: FoldOptions = {},
): Folded {
  const kept = skip === 0 ? tables : tables.map((table) => filterRows(table, (row) => table.call[row] >= skip));
  return foldRuns(joinedRuns(kept.map(withoutFailed), threadNames), aggregate);
}

/** Reads all of a scope's calls into memory. The scope must have calls. */
export function foldScope(recording: Recording, scope: ScopeData, options?: FoldOptions): Folded {
  return foldTables(readWhole(recording, [scope]).get(scope) ?? [], threadNamesOf(recording), options);
}
