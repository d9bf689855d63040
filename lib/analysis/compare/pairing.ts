// Lines two recordings up: scope with scope, frame with frame, metric with metric.
import { inChunks } from '../../base/chunks.js';
import { groupBy } from '../../base/collections.js';
import { gather } from '../../base/order.js';
import { findGenericEvent } from '../../protocol/generic-events.js';
import type { Recording } from '../../recording/model.js';
import { hasCalls, type ScopeData } from '../../recording/scope-data.js';
import type { CallTable } from '../../recording/tables.js';
import { countsInstructions } from '../scopes/derived.js';
import { type Folded, type FoldOptions, foldTables } from './fold.js';
import { keyOrder, type Keys, matchRows, UNMATCHED } from './match.js';

export interface Sides<T> {
  base: T;
  new: T;
}

export const SIDES = ['base', 'new'] as const;

export interface ScopePair extends Sides<ScopeData> {
  /** Maps the new side's name for each metric to the base's name for it. */
  metricNames: Map<string, string>;
}

export interface Side {
  folded: Folded;
  /** The matched frames' rows in `folded`, in key order. Absent if all rows match and are already in that order. */
  rows?: Uint32Array;
}

export interface Pairing extends Sides<Side> {
  keys: Keys;
}

/** Both sides' values for the matched frames. Where one lacks a value, both do. */
export interface PairedValues extends Sides<Float64Array> {
  diff: Float64Array;
}

export function mapSides<T, U>(sides: Sides<T>, convert: (own: T, side: keyof Sides<T>) => U): Sides<U> {
  return { base: convert(sides.base, 'base'), new: convert(sides.new, 'new') };
}

/** The runs in which a scope has calls, in order. */
export function runsOf({ executions }: ScopeData): number[] {
  return [...new Set(executions.map(({ run }) => run))];
}

/** Pairs scopes by name. If no names match, it pairs each side's only scope, or else its only frame scope. */
function matchScopes(recordings: Sides<Recording>): Sides<ScopeData>[] {
  const called = mapSides(recordings, ({ scopes }) => scopes.filter(hasCalls));
  const namesakes = groupBy(called.base, ({ name }) => name);
  const byName = called.new.flatMap((scope) =>
    (namesakes.get(scope.name) ?? [])
      .filter(({ device }) => device === scope.device)
      .map((base) => ({ base, new: scope })),
  );
  if (byName.length > 0) return byName;
  for (const only of [called, mapSides(called, (scopes) => scopes.filter(({ kind }) => kind === 'frames'))]) {
    if (only.base.length === 1 && only.new.length === 1) return [mapSides(only, ([scope]) => scope)];
  }
  return [];
}

/** Gives every spelling and every name of one event the same text. */
export function meaningOf(metric: string): string {
  const [, name, modifier = ''] = /^(.*?)(:[uk])?$/s.exec(metric.toLowerCase()) ?? [];
  return (
    (countsInstructions(name)
      ? 'instructions'
      : name === 'papi_tot_cyc'
        ? 'cycles'
        : (findGenericEvent(name)?.name ?? name)) + modifier
  );
}

function pairMetrics({ base, new: next }: Sides<ScopeData>): Map<string, string> {
  const free = [...base.metrics.keys()].filter((name) => !next.metrics.has(name));
  const pairs = new Map<string, string>();
  for (const name of next.metrics.keys()) {
    const alike = free.findIndex((other) => meaningOf(other) === meaningOf(name));
    if (base.metrics.has(name)) pairs.set(name, name);
    else if (alike >= 0) pairs.set(name, free.splice(alike, 1)[0]);
  }
  return pairs;
}

export function pairScopes(recordings: Sides<Recording>): ScopePair[] {
  return matchScopes(recordings).map((scopes) => ({ ...scopes, metricNames: pairMetrics(scopes) }));
}

/** The usual case, in which nothing has to be moved: both sides have the same keys, each once and in order. */
function areLinedUp(base: Keys, next: Keys): boolean {
  if (base.frame.length !== next.frame.length || base.frameRest || next.frameRest) return false;
  const [a, b] = [base.frame, next.frame];
  for (let row = 0; row < a.length; row++) if (a[row] !== b[row] || (row > 0 && a[row] <= a[row - 1])) return false;
  return true;
}

export function pairFolded({ base, new: next }: Sides<Folded>): Pairing {
  if (areLinedUp(base, next)) return { base: { folded: base }, new: { folded: next }, keys: next };
  const partners = matchRows(base, next);
  const order = keyOrder(next);
  const rows = partners.includes(UNMATCHED) ? order.filter((row) => partners[row] !== UNMATCHED) : order;
  return {
    base: { folded: base, rows: gather(new Uint32Array(partners.buffer), rows) },
    new: { folded: next, rows },
    keys: keysAt(next, rows),
  };
}

export function pairFrames(tables: Sides<CallTable[]>, threadNames: Sides<string[]>, options: FoldOptions): Pairing {
  return pairFolded({
    base: foldTables(tables.base, threadNames.base, options),
    new: foldTables(tables.new, threadNames.new, options),
  });
}

/** One of a side's columns, for the matched frames. */
export function matchedValues({ rows }: Side, values: Float64Array): Float64Array {
  return rows ? gather(values, rows) : values;
}

/** One metric's values for the matched frames, in each run. `names` has each side's name for the metric. */
export function matchedRuns(pairing: Pairing, names: Sides<string | undefined>): Sides<Float64Array[]> {
  return mapSides(pairing, (own, side) => own.folded.runsOf(names[side] ?? '').map((run) => matchedValues(own, run)));
}

function keysAt({ frame, frameRest, thread, threadNames }: Keys, rows: Uint32Array): Keys {
  return {
    frame: gather(frame, rows),
    frameRest: frameRest && gather(frameRest, rows),
    thread: gather(thread, rows),
    threadNames,
  };
}

/** Returns in how many rows only one side has a value. */
function subtract(base: Float64Array, next: Float64Array, diff: Float64Array, from: number, to: number): number {
  let lopsided = 0;
  for (let row = from; row < to; row++) {
    diff[row] = next[row] - base[row];
    if (Number.isNaN(base[row]) !== Number.isNaN(next[row])) lopsided++;
  }
  return lopsided;
}

export function pairedValues(pairing: Pairing, baseValues: Float64Array, newValues: Float64Array): PairedValues {
  const base = matchedValues(pairing.base, baseValues);
  const next = matchedValues(pairing.new, newValues);
  const diff = new Float64Array(base.length);
  let lopsided = 0;
  inChunks(diff.length, (from, to) => (lopsided += subtract(base, next, diff, from, to)));
  if (lopsided === 0) return { base, new: next, diff };
  const whereBoth = (values: Float64Array): Float64Array =>
    values.map((value, row) => (Number.isNaN(diff[row]) ? NaN : value));
  return { base: whereBoth(base), new: whereBoth(next), diff };
}
