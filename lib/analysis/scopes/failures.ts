// The calls of a scope that failed.
import type { Labels } from '../../protocol/labels.js';
import { type CallTable, frameKey } from '../../recording/tables.js';

const MOST_FRAMES = 1000;

export class Failures {
  calls = 0;
  totalNs = 0;
  longestNs = 0;
  /** The first ones. */
  readonly first: { frame: number | string; labels: Labels }[] = [];

  add({ failed, elapsed, frame, frameRest, labels }: CallTable): void {
    failed?.forEach((hasFailed, row) => {
      if (!hasFailed) return;
      this.calls++;
      this.totalNs += elapsed[row] || 0;
      this.longestNs = Math.max(this.longestNs, elapsed[row] || 0);
      if (this.first.length < MOST_FRAMES)
        this.first.push({ frame: frameKey(frame[row], frameRest?.[row]), labels: labels?.[row] ?? {} });
    });
  }
}
