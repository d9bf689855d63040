// Calls that the program timed itself: on a device's clock, or as so long before now.
import { type ClockFit, fitClock } from './clock-fit.js';
import type { CallTable } from './model.js';

/** The two numbers that follow each such record. */
export const TIMED_FIELDS = ['timed start', 'timed elapsed'];

/** A sync point is a mark whose key is the device's time. */
export function fitSyncPoints({ frame, start }: CallTable): ClockFit {
  return fitClock(Array.from(frame, (deviceNs, row) => ({ deviceNs, hostNs: start[row] })));
}

/** Moves the rows from when they were recorded to when they ran. Without a fit, their times are relative to that. */
export function placeTimedCalls(table: CallTable, firstRow: number, endRow: number, fit?: ClockFit): void {
  const [starts, lengths] = TIMED_FIELDS.map((name) => table.columns.get(name)?.values ?? table.elapsed);
  for (let row = firstRow; row < endRow; row++) {
    const start = fit ? fit.toHostNs(starts[row]) : table.start[row] + starts[row];
    const elapsed = fit?.syncPoints ? fit.toHostNs(starts[row] + lengths[row]) - start : lengths[row];
    table.start[row] = Math.round(start);
    table.elapsed[row] = Math.max(0, Math.round(elapsed));
  }
}
