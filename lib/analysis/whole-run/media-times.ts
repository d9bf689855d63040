// How much of a video or a sound went through each scope, by its calls' timecodes.
import { getOrAdd, sumBy } from '../../base/collections.js';
import { labelsWithRole } from '../../protocol/meaning.js';
import { msOfTimecode } from '../../protocol/timecodes.js';
import type { ScopeData } from '../../recording/scope-data.js';
import type { CallTable } from '../../recording/tables.js';

// Codecs reorder pictures by less than this. A longer step back is the next file.
const REORDER_MS = 900;

interface Pass {
  leastMs: number;
  mostMs: number;
  calls: number;
}

export class MediaTimes {
  readonly #passes = new Map<ScopeData, Pass[]>();

  add(scope: ScopeData, { pass: execution, labels }: CallTable): void {
    const label = labelsWithRole(scope.declared?.meaning, 'time').at(0);
    if (label === undefined || !labels || execution > 0) return;
    const passes = getOrAdd(this.#passes, scope, () => []);
    for (const each of labels) {
      const [ms, pass] = [msOfTimecode(each?.[label]), passes.at(-1)];
      if (Number.isNaN(ms)) continue;
      if (pass && ms > pass.mostMs - REORDER_MS)
        Object.assign(pass, {
          leastMs: Math.min(pass.leastMs, ms),
          mostMs: Math.max(pass.mostMs, ms),
          calls: pass.calls + 1,
        });
      else passes.push({ leastMs: ms, mostMs: ms, calls: 1 });
    }
  }

  /** The media time that a scope handled. The last picture of each pass is taken to last as long as the others. */
  msOf(scope: ScopeData): number {
    return sumBy(
      this.#passes.get(scope) ?? [],
      ({ leastMs, mostMs, calls }) => ((mostMs - leastMs) * calls) / (calls - 1) || 0,
    );
  }
}
