// One call with its causes, out of a table.

import { sumBy } from '../../base/collections.js';
import { type Cause, CAUSES, type Causes } from '../../protocol/causes.js';
import type { ScopeData } from '../../recording/model.js';
import { type CallTable, frameKey } from '../../recording/tables.js';

/** Nanoseconds, in the order of `CAUSES`. */
export type Parts = number[];

/** Which call it is, and when it ran. */
export interface BareCall {
  scope: ScopeData;
  run: number;
  /** An index into `Recording.threads`. */
  thread: number;
  frame: number | string;
  /** The index of the call in its scope and thread. */
  index: number;
  start: number;
  elapsed: number;
  isSpan: boolean;
}

export interface Call extends BareCall {
  parts: Parts;
  fields: Map<string, number>;
}

// CSV does not say which columns are fields, so there the name must say that it is a size.
const SIZE = /^field:|bytes|bits|size|length|pixels|samples/i;

export const partOf = (parts: Parts, cause: Cause): number => parts[CAUSES.indexOf(cause)];

/** `others` are the causes beside `cpu`. Without them, nothing is known of the time. */
export function toParts(elapsed: number, others: ((cause: Cause) => number) | undefined): Parts {
  const parts = CAUSES.map((cause) => (others ? others(cause) : cause === 'unknown' ? elapsed : 0));
  parts[0] = elapsed - sumBy(parts, (ns) => ns);
  return parts;
}

export function partsAt({ causes, elapsed }: CallTable, row: number): Parts {
  return toParts(elapsed[row], causes && ((cause) => causes.get(cause)?.values[row] ?? 0));
}

export function bareCallAt(scope: ScopeData, table: CallTable, row: number): BareCall {
  return {
    scope,
    run: table.run,
    thread: table.thread[row],
    frame: frameKey(table.frame[row], table.frameRest?.[row]),
    index: table.call[row],
    start: table.start[row],
    elapsed: table.elapsed[row],
    isSpan: table.isSpan?.[row] === 1,
  };
}

export function callAt(scope: ScopeData, table: CallTable, row: number): Call {
  const fields = new Map<string, number>();
  for (const [name, { values }] of table.columns)
    if (scope.declared ? scope.metrics.get(name)?.role === 'field' : SIZE.test(name)) fields.set(name, values[row]);
  return Object.assign(bareCallAt(scope, table, row), { parts: partsAt(table, row), fields });
}

/** Leaves out the causes that the scope cannot measure. */
export function namedCauses({ causes: { measured } }: ScopeData, parts: Parts): Causes {
  return Object.fromEntries(
    CAUSES.flatMap((cause, index) => (measured.has(cause) || parts[index] > 0 ? [[cause, parts[index]]] : [])),
  );
}

export interface Stretch {
  start: number;
  elapsed: number;
}

export function overlapNs(one: Stretch, other: Stretch): number {
  return Math.max(0, Math.min(one.start + one.elapsed, other.start + other.elapsed) - Math.max(one.start, other.start));
}
