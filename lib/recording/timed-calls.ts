// Calls that the program timed itself: on a device's clock, or as so long before now.
import { type DeviceClock, followClock } from './device-clock.js';
import type { CallTable } from './model.js';

/** The two numbers that follow each such record. */
export const TIMED_FIELDS = ['timed start', 'timed elapsed'];

/** A sync point is a mark whose key is the device's time. */
export function fitSyncPoints({ frame, start }: CallTable): DeviceClock {
  return followClock(Array.from(frame, (deviceNs, row) => ({ deviceNs, hostNs: start[row] })));
}

/** Moves the rows from when they were recorded to when they ran. Without a clock, their times are relative to that. */
export function placeTimedCalls(table: CallTable, firstRow: number, endRow: number, clock?: DeviceClock): void {
  const [starts, lengths] = TIMED_FIELDS.map((name) => table.columns.get(name)?.values ?? table.elapsed);
  for (let row = firstRow; row < endRow; row++) {
    const { startNs, elapsedNs } = clock?.place(starts[row], lengths[row], table.start[row]) ?? {
      startNs: table.start[row] + starts[row],
      elapsedNs: lengths[row],
    };
    table.start[row] = Math.round(startNs);
    table.elapsed[row] = Math.max(0, Math.round(elapsedNs));
  }
}
