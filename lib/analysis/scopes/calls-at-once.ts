import { getOrAdd, sumBy } from '../../base/collections.js';
import { sum } from '../../base/stats.js';
import type { Recording } from '../../recording/model.js';
import type { ScopeData } from '../../recording/scope-data.js';
import type { CallTable } from '../../recording/tables.js';
import { CoveredTime } from '../stats/covered-time.js';
import { ELAPSED, standingPasses } from './passes.js';

/** How many of a scope's calls a thread has open, on average while it has any. */
export class CallsAtOnce {
  readonly #passes;
  readonly #byThread = new Map<number, CoveredTime>();
  #totalNs = 0;

  constructor(scope: ScopeData) {
    this.#passes = standingPasses(scope, ELAPSED);
  }

  add({ run, pass, length, thread, start, elapsed }: CallTable): void {
    const standing = this.#passes.get(run);
    if (standing?.pass !== pass || !standing.hasSpans) return;
    this.#totalNs += sum(elapsed);
    let covered: CoveredTime | undefined;
    for (let row = 0; row < length; row++) {
      if (!covered || thread[row] !== thread[row - 1])
        covered = getOrAdd(this.#byThread, thread[row], () => new CoveredTime());
      covered.add(start[row], start[row] + elapsed[row]);
    }
  }

  get mean(): number {
    return this.#totalNs / sumBy(this.#byThread.values(), ({ ns }) => ns) || 1;
  }
}

/** `CallsAtOnce` for several scopes in one walk. Scopes without spans are left out, since their mean is 1. */
export function callsAtOnceIn(recording: Recording, scopes: ScopeData[]): Map<ScopeData, CallsAtOnce> {
  const withSpans = scopes.filter(({ executions }) => executions.some(({ hasSpans }) => hasSpans));
  const found = new Map(withSpans.map((scope) => [scope, new CallsAtOnce(scope)]));
  for (const { calls } of recording.read(withSpans)) for (const [scope, table] of calls) found.get(scope)?.add(table);
  return found;
}
