// A synchronous call has no links. Its steps are the calls that ran inside it on its thread, and name it as their parent.
import { getOrAdd, partitionPoint, sumBy } from '../../base/collections.js';
import { largestRows } from '../../base/select.js';
import { scaleParts } from '../../protocol/parts.js';
import type { Step } from '../../recording/critical-path.js';
import type { Portion, Recording } from '../../recording/model.js';
import type { ScopeData } from '../../recording/scope-data.js';
import type { CallTable } from '../../recording/tables.js';
import { type BareCall, bareCallAt, partsAt } from './call.js';

const MOST_STEPS = 100;

const keyOf = ({ thread, index }: BareCall): string => `${thread} ${index}`;

export class NestedCalls {
  readonly #steps = new Map<ScopeData, Map<string, Step[]>>();
  /** By thread: the latest start in the portions so far. An earlier call's nested calls may be in a past portion. */
  readonly #readUntilNs = new Map<number, number>();

  /** Steps are kept for the `limit` longest frames of each portion. */
  constructor(
    readonly recording: Recording,
    readonly limit: number,
  ) {}

  add({ calls }: Portion): void {
    const nested = [...calls].filter(([scope, { parent }]) => parent && scope.device === undefined);
    const parents = new Set(nested.flatMap(([, { parent = [] }]) => [...new Set(parent)]));
    for (const [scope, table] of calls) {
      const parent = this.recording.parents.indexOf(scope.name);
      if (scope.kind !== 'frames' || !parents.has(parent)) continue;
      for (const row of largestRows(table.elapsed, this.limit)) {
        const call = bareCallAt(scope, table, row);
        if (call.isSpan || call.start <= (this.#readUntilNs.get(call.thread) ?? -Infinity)) continue;
        const inside = nested.flatMap(([inner, rows]) =>
          inner === scope ? [] : callsInside(call, parent, inner, rows),
        );
        getOrAdd(this.#steps, scope, () => new Map<string, Step[]>()).set(keyOf(call), withOwnCode(inside, table, row));
      }
    }
    for (const [, { thread, start, length }] of nested)
      for (const own of new Set(thread))
        this.#readUntilNs.set(own, Math.max(start[thread.lastIndexOf(own, length)], this.#readUntilNs.get(own) ?? 0));
  }

  of(call: BareCall): Step[] {
    return this.#steps.get(call.scope)?.get(keyOf(call)) ?? [];
  }
}

function callsInside(outer: BareCall, parent: number, scope: ScopeData, table: CallTable): Step[] {
  const { start, elapsed, length } = table;
  const steps: Step[] = [];
  let reachedNs = outer.start;
  for (
    let row = partitionPoint(length, (index) => start[index] < outer.start);
    start[row] < outer.start + outer.elapsed;
    row++
  ) {
    const isInside = table.thread[row] === outer.thread && table.parent?.[row] === parent && !table.isSpan?.[row];
    if (!isInside || start[row] < reachedNs) continue;
    reachedNs = start[row] + elapsed[row];
    const [labels, parts] = [table.labels?.[row] ?? {}, partsAt(table, row)];
    steps.push({ kind: 'call', name: scope.name, labels, elapsed: elapsed[row], parts, steps: [] });
  }
  return steps;
}

/** Adds a step for the frame's own code, which includes steps past `MOST_STEPS`. A range gets a share of its causes. */
function withOwnCode(inside: Step[], table: CallTable, row: number): Step[] {
  const shareOf = (ns: number): Step['parts'] => scaleParts(partsAt(table, row), ns, 'unknown');
  const steps = inside
    .sort((a, b) => b.elapsed - a.elapsed)
    .slice(0, MOST_STEPS)
    .map((step) => (step.parts.at(-1) === step.elapsed ? { ...step, parts: shareOf(step.elapsed) } : step));
  const elapsed = Math.max(0, table.elapsed[row] - sumBy(steps, (step) => step.elapsed));
  return steps.length === 0
    ? []
    : [...steps, { kind: 'code', name: '', labels: {}, elapsed, parts: shareOf(elapsed), steps: [] }];
}
