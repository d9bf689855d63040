// A call inside another of the same scope is part of that one's time and counts, so a total must not add it again.
import { getOrAdd } from '../../base/collections.js';
import type { Stats } from '../../base/stats.js';
import type { Recording } from '../../recording/model.js';
import type { ScopeData } from '../../recording/scope-data.js';
import { type CallTable, withoutFailed } from '../../recording/tables.js';
import { ELAPSED, standingPasses } from './passes.js';

// A call that was thinned out or never ended splits a stretch for good, so their number needs a bound.
const MOST_STRETCHES = 65536;

/** Outermost calls of one thread, with no call missing between them. One that is missing may yet enclose what follows. */
interface Streak {
  startNs: number;
  endNs: number;
  nextCall: number;
  total: number;
}

function nestedIn(table: CallTable, values: Float64Array, byThread: Map<number, Streak[]>): number {
  let nested = 0;
  for (let row = 0; row < table.length; row++) {
    if (table.isSpan?.[row]) continue;
    const stretches = getOrAdd(byThread, table.thread[row], () => []);
    const [startNs, call, value] = [table.start[row], table.call[row], values[row] || 0];
    const own = { startNs, endNs: startNs + table.elapsed[row], nextCall: call + 1, total: value };
    // A long call is stored after those inside it, so it can come in a later table than they did.
    for (let last; (last = stretches.at(-1)) && last.startNs >= startNs && last.nextCall > call; stretches.pop()) {
      nested += last.total;
      own.nextCall = Math.max(own.nextCall, last.nextCall);
    }
    const last = stretches.at(-1);
    if (last && startNs < last.endNs) {
      nested += value;
      last.nextCall = Math.max(last.nextCall, own.nextCall);
    } else if (last?.nextCall === call) {
      Object.assign(last, { endNs: own.endNs, nextCall: own.nextCall, total: last.total + value });
    } else if (stretches.push(own) > MOST_STRETCHES) {
      stretches.splice(0, MOST_STRETCHES / 2);
    }
  }
  return nested;
}

/** For the time and each event, how much lies in inner calls. It takes a walk of its own. */
export function nestedTotals(recording: Recording, scope: ScopeData): Map<string, number> {
  const events = [...scope.metrics].filter(([, { role }]) => role === 'event').map(([name]) => name);
  const metrics = [ELAPSED, ...events].map((name) => ({
    name,
    passes: standingPasses(scope, name),
    byThread: new Map<number, Streak[]>(),
    nested: 0,
  }));
  for (const { calls } of recording.read([scope])) {
    for (const table of [...calls.values()].map(withoutFailed)) {
      for (const metric of metrics) {
        const values = metric.name === ELAPSED ? table.elapsed : table.columns.get(metric.name)?.values;
        if (values && metric.passes.get(table.run)?.pass === table.pass)
          metric.nested += nestedIn(table, values, metric.byThread);
      }
    }
  }
  return new Map(metrics.map(({ name, nested }) => [name, nested]));
}

export function withoutNested(stats: Stats | null, nested = 0): Stats | null {
  return stats && { ...stats, total: stats.total - nested };
}
