import { getOrAdd } from '../base/collections.js';
import { BETWEEN_WAITS, BUSY } from '../protocol/stage-states.js';
import type { ScopeData } from './scope-data.js';
import { filterRows, type IntervalTable, joinTables, sortedByStart } from './tables.js';
import { type Bounds, reachesInto } from './window.js';

function clipped(table: IntervalTable, bounds: Bounds): IntervalTable {
  const inside = filterRows(table, (row) =>
    reachesInto(bounds, table.start[row], table.start[row] + table.elapsed[row]),
  );
  const { start, elapsed } = inside;
  for (let row = 0; row < inside.length; row++) {
    const endNs = Math.min(start[row] + elapsed[row], bounds.untilNs);
    start[row] = Math.max(start[row], bounds.sinceNs);
    elapsed[row] = endNs - start[row];
  }
  return inside;
}

/** A capture writes a long interval piece by piece. This joins the pieces of one execution, across its portions. */
export class IntervalJoiner {
  #waiting = new Map<ScopeData, IntervalTable[]>();

  constructor(readonly bounds: Bounds | undefined) {}

  add(stage: ScopeData, pieces: IntervalTable): void {
    stage.isFollowed ||= pieces.state.includes(BUSY);
    getOrAdd(this.#waiting, stage, () => []).push(this.bounds ? clipped(pieces, this.bounds) : pieces);
  }

  /** The whole intervals so far. Until the last portion, each thread's latest may yet go on, and is kept back. */
  take(isLast: boolean): Map<ScopeData, IntervalTable> {
    const whole = new Map<ScopeData, IntervalTable>();
    for (const [stage, waiting] of this.#waiting) {
      const table = sortedByStart(joinTables(waiting));
      const { state, start, elapsed, thread } = table;
      const latest = new Map<number, number>();
      const isFirstPiece = new Uint8Array(table.length);
      for (let row = 0; row < table.length; row++) {
        if (state[row] === BETWEEN_WAITS) state[row] = BUSY;
        const last = latest.get(thread[row]);
        if (last !== undefined && state[last] === state[row] && start[last] + elapsed[last] === start[row]) {
          elapsed[last] += elapsed[row];
        } else {
          latest.set(thread[row], row);
          isFirstPiece[row] = 1;
        }
      }
      const keptBack = new Set(isLast ? [] : latest.values());
      this.#waiting.set(stage, [filterRows(table, (row) => keptBack.has(row))]);
      const ready = filterRows(table, (row) => isFirstPiece[row] === 1 && !keptBack.has(row));
      if (ready.length > 0) whole.set(stage, ready);
    }
    return whole;
  }
}
