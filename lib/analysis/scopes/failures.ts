// The calls of a scope that failed.
import type { Labels } from '../../protocol/labels.js';
import type { CallTable } from '../../recording/tables.js';
import { type ExactCall, exactCallAt } from '../paths/call.js';

const MOST_FRAMES = 1000;

export class Failures {
  calls = 0;
  totalNs = 0;
  longestNs = 0;
  /** The first ones. */
  readonly first: (ExactCall & { labels: Labels })[] = [];

  add(table: CallTable): void {
    const { failed, elapsed, labels } = table;
    failed?.forEach((hasFailed, row) => {
      if (!hasFailed) return;
      this.calls++;
      this.totalNs += elapsed[row] || 0;
      this.longestNs = Math.max(this.longestNs, elapsed[row] || 0);
      if (this.first.length < MOST_FRAMES) this.first.push({ ...exactCallAt(table, row), labels: labels?.[row] ?? {} });
    });
  }
}
