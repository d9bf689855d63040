import { identityOrder } from '../base/order.js';
import { BETWEEN_WAITS, BUSY } from '../protocol/stage-states.js';
import type { CallTable, ScopeData } from './model.js';
import { selectRows } from './table.js';

/** A capture writes a long interval piece by piece. This joins the pieces of a table that is sorted by start. */
export function joinIntervals(stage: ScopeData, table: CallTable): CallTable {
  const { frame: state, start, elapsed, thread } = table;
  stage.isFollowed ||= state.includes(BUSY);
  const lastOfThread = new Map<number, number>();
  const firstPieces = identityOrder(table.length).filter((row) => {
    if (state[row] === BETWEEN_WAITS) state[row] = BUSY;
    const last = lastOfThread.get(thread[row]);
    const goesOn = last !== undefined && state[last] === state[row] && start[last] + elapsed[last] === start[row];
    if (goesOn) elapsed[last] += elapsed[row];
    else lastOfThread.set(thread[row], row);
    return !goesOn;
  });
  return selectRows(table, firstPieces);
}
