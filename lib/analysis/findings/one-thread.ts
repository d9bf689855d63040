// Finds a codec that was held to one thread, and set the program's pace while cores were free.
import { getOrAdd, sumBy } from '../../base/collections.js';
import { counted } from '../../base/words.js';
import type { Recording, ScopeData } from '../../recording/model.js';
import type { CallTable } from '../../recording/tables.js';
import { partOf } from '../paths/call.js';
import type { Finding } from './loss-finding.js';
import type { Evidence } from './losses.js';

const LEAST_NS = 250e6;
// The codec's calls take this share of the time from their first to their last.
const LEAST_SHARE = 0.5;
const LEAST_FREE_CORES = 0.6;
// Several codecs at once use several cores already.
const MOST_AT_ONCE = 1.2;
// Time in the run queue shows that other programs have the cores.
const MOST_QUEUED = 0.1;

export class OneThreadCodecs {
  /** For each such scope by run: from its first call's start to its last one's end. */
  readonly #stretches = new Map<ScopeData, Map<number, [startNs: number, endNs: number]>>();

  constructor(readonly recording: Recording) {
    for (const scope of recording.scopes) {
      const codecs = recording.codecs.filter((codec) => codec.scope === scope.name);
      if (codecs.length > 0 && codecs.every((codec) => codec.isHeldToOneThread)) this.#stretches.set(scope, new Map());
    }
  }

  add(scope: ScopeData, { run, pass, start, elapsed, length }: CallTable): void {
    const byRun = pass === 0 ? this.#stretches.get(scope) : undefined;
    if (!byRun) return;
    const stretch = getOrAdd(byRun, run, (): [number, number] => [start[0], 0]);
    stretch[1] = Math.max(stretch[1], start[length - 1] + elapsed[length - 1]);
  }

  /** A child's time is not known by the moment, so all of it counts. */
  #usedNs(run: number, [startNs, endNs]: [number, number]): number {
    const { threads, children } = this.recording;
    const own = threads.filter((thread) => thread.run === run && thread.pass === 0);
    const unrecorded = children.filter((child) => child.run === run && !own.some(({ pid }) => pid === child.pid));
    return (
      sumBy(own, (thread) => thread.usedDuring?.(startNs, endNs) ?? 0) + sumBy(unrecorded, ({ cpuNs }) => cpuNs ?? 0)
    );
  }

  findings({ scopes }: Evidence): Finding[] {
    const { processes, threads, codecs } = this.recording;
    return [...this.#stretches].flatMap(([scope, byRun]): Finding[] => {
      const cores = Math.min(processes[0].cores, threads[0].limits?.quotaCores ?? Infinity);
      const parts = scopes.get(scope)?.explained.all.parts ?? [];
      const [callsNs, passedNs] = [sumBy(parts, (ns) => ns), sumBy(byRun.values(), ([from, to]) => to - from)];
      const workNs = partOf(parts, 'cpu') + partOf(parts, 'awaited');
      const usedCores = sumBy(byRun, ([run, stretch]) => this.#usedNs(run, stretch)) / passedNs;
      const isFound =
        workNs >= Math.max(LEAST_NS * byRun.size, LEAST_SHARE * passedNs) &&
        callsNs <= MOST_AT_ONCE * passedNs &&
        partOf(parts, 'run-queue') <= MOST_QUEUED * callsNs &&
        usedCores >= LEAST_SHARE &&
        cores - usedCores >= LEAST_FREE_CORES;
      if (!isFound) return [];
      const names = new Set(codecs.filter((codec) => codec.scope === scope.name).map(({ name }) => name));
      const share = Math.round(100 * Math.min(1, workNs / passedNs));
      const message = `${scope.name} ran ${[...names].join(' and ')} on one thread for ${share}% of the time, while the program used about ${usedCores.toFixed(1)} of its ${counted(cores, 'core')}. Try a threadCount of 0, which lets the codec use them all.`;
      return [{ code: 'one-thread', scope: scope.name, message, frames: [], lostNs: null }];
    });
  }
}
