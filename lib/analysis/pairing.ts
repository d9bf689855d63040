// Lines two recordings up: scope with scope, frame with frame, metric with metric.
import { FramescopeError } from '../base/errors.js';
import { gather } from '../base/order.js';
import { findGenericEvent } from '../protocol/generic-events.js';
import type { Recording, ScopeData } from '../recording/model.js';
import { countsInstructions } from './derived.js';
import { type Folded, type FoldOptions, foldScope } from './fold.js';
import { keyOrder, type Keys, matchRows, UNMATCHED } from './match.js';

export interface Sides<T> {
  base: T;
  new: T;
}

export interface Side {
  scope: ScopeData;
  folded: Folded;
  /** The matched frames' rows in `folded`, in the order of their keys. */
  rows: Uint32Array;
}

export interface Pairing extends Sides<Side> {
  name: string;
  keys: Keys;
  /** By the new side's name for each metric, the base's. */
  metricNames: Map<string, string>;
}

export function mapSides<T, U>(sides: Sides<T>, convert: (side: T) => U): Sides<U> {
  return { base: convert(sides.base), new: convert(sides.new) };
}

function pairScopes(recordings: Sides<Recording>): Sides<ScopeData>[] {
  const called = mapSides(recordings, ({ scopes }) => scopes.filter(({ tables }) => tables.length > 0));
  const byName = called.new.flatMap((scope) =>
    called.base
      .filter(({ name, device }) => name === scope.name && device === scope.device)
      .map((base) => ({ base, new: scope })),
  );
  if (byName.length > 0) return byName;
  for (const only of [called, mapSides(called, (scopes) => scopes.filter(({ kind }) => kind === 'frames'))]) {
    if (only.base.length === 1 && only.new.length === 1) return [mapSides(only, ([scope]) => scope)];
  }
  const names = mapSides(called, (scopes) => scopes.map(({ name }) => name).join(', ') || 'none');
  throw new FramescopeError(
    'nothing-in-common',
    `The sides share no scope. The base has ${names.base}, and the new side ${names.new}. Name them alike, or pick one with --scope.`,
  );
}

/** Other spellings and names of one event have the same. */
function meaningOf(metric: string): string {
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

export function pairRecordings(recordings: Sides<Recording>, options: FoldOptions = {}): Pairing[] {
  return pairScopes(recordings).map((scopes) => {
    const [base, next] = [
      foldScope(recordings.base, scopes.base, options),
      foldScope(recordings.new, scopes.new, options),
    ];
    const partners = matchRows(base, next);
    const order = keyOrder(next);
    const rows = partners.includes(UNMATCHED) ? order.filter((row) => partners[row] !== UNMATCHED) : order;
    return {
      name: scopes.new.name,
      base: { scope: scopes.base, folded: base, rows: gather(new Uint32Array(partners.buffer), rows) },
      new: { scope: scopes.new, folded: next, rows },
      keys: keysAt(next, rows),
      metricNames: pairMetrics(scopes),
    };
  });
}

export function keysAt({ frame, frameRest, thread, threadNames }: Keys, rows: Uint32Array): Keys {
  return {
    frame: gather(frame, rows),
    frameRest: frameRest && gather(frameRest, rows),
    thread: gather(thread, rows),
    threadNames,
  };
}

/** Both sides' values for the matched frames. Where one lacks a value, both do. */
export function pairedValues(
  pairing: Pairing,
  base: Float64Array,
  next: Float64Array,
): Sides<Float64Array> & { diff: Float64Array } {
  const paired = {
    base: gather(base, pairing.base.rows),
    new: gather(next, pairing.new.rows),
    diff: new Float64Array(pairing.new.rows.length),
  };
  for (let row = 0; row < paired.diff.length; row++) {
    paired.diff[row] = paired.new[row] - paired.base[row];
    if (Number.isNaN(paired.diff[row])) paired.base[row] = paired.new[row] = NaN;
  }
  return paired;
}
