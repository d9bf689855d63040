// One call with its causes, out of a table.

import { sumBy } from '../../base/collections.js';
import { type Cause, CAUSES, type Causes, whyInferred } from '../../protocol/causes.js';
import type { Labels } from '../../protocol/labels.js';
import type { Parts } from '../../protocol/parts.js';
import { type CriticalPath, criticalPath } from '../../recording/critical-path.js';
import { linksOf } from '../../recording/links.js';
import type { ScopeData } from '../../recording/scope-data.js';
import { type CallTable, frameKey } from '../../recording/tables.js';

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

/** Ids repeat, so all four fields are needed to identify one call, or one frame's journey. */
export type ExactCall = Pick<BareCall, 'frame' | 'run' | 'start' | 'elapsed'>;

export interface Call extends BareCall {
  parts: Parts;
  /** The fields that give the size of its work. */
  fields: Map<string, number>;
  labels: Labels;
  /** Of a span whose links were kept. Its times count from the span's start. */
  path: CriticalPath | undefined;
}

// CSV does not say which columns are fields, so there the name must say that it is a size.
const SIZE = /^field:|bytes|bits|size|length|pixels|samples/i;

/** Splits a time by cause. `others` gives every cause but `cpu`, which gets the rest. Without it, all is `unknown`. */
export function toParts(elapsed: number, others: ((cause: Cause) => number) | undefined): Parts {
  const parts = CAUSES.map((cause) => (others ? others(cause) : cause === 'unknown' ? elapsed : 0));
  parts[0] = elapsed - sumBy(parts, (ns) => ns);
  return parts;
}

export function partsAt({ causes, elapsed }: CallTable, row: number): Parts {
  return toParts(elapsed[row], causes && ((cause) => causes.get(cause)?.values[row] ?? 0));
}

export function pathAt(table: CallTable, row: number): CriticalPath | undefined {
  const trail = table.trails?.[row];
  return trail && criticalPath(linksOf(trail), table.elapsed[row], trail.isFolded ? partsAt(table, row) : undefined);
}

export function exactCallAt({ run, frame, frameRest, start, elapsed }: CallTable, row: number): ExactCall {
  return { frame: frameKey(frame[row], frameRest?.[row]), run, start: start[row], elapsed: elapsed[row] };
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

/** The fields that may say how large a call's work was. */
export function sizeFieldsOf({ declared, metrics }: ScopeData): string[] {
  const isSize = (name: string): boolean => (declared ? metrics.get(name)?.role === 'field' : SIZE.test(name));
  return declared?.meaning ? (declared.meaning.sizes ?? []) : [...metrics.keys()].filter(isSize);
}

export function callAt(scope: ScopeData, table: CallTable, row: number): Call {
  const fields = new Map(sizeFieldsOf(scope).map((name) => [name, table.columns.get(name)?.values[row] ?? NaN]));
  const [parts, labels, path] = [partsAt(table, row), table.labels?.[row] ?? {}, pathAt(table, row)];
  return Object.assign(bareCallAt(scope, table, row), { parts, fields, labels, path });
}

/** Leaves out the causes that the scope cannot measure. */
export function namedCauses({ causes: { measured } }: ScopeData, parts: Parts): Causes {
  return Object.fromEntries(
    CAUSES.flatMap((cause, index) => (measured.has(cause) || parts[index] > 0 ? [[cause, parts[index]]] : [])),
  );
}

/**
 * Whether a cause's time is an estimate. In a synchronous call only throttling is, but CSV does not say which calls are
 * synchronous.
 */
export function isEstimate({ causes, declared }: ScopeData, cause: Cause, isSpan: boolean): boolean {
  return causes.inferred.has(cause) && (isSpan || !declared || whyInferred(cause, 'sync') !== undefined);
}
