// How each stage spent its time, and which one holds the pipeline up.
import { getOrAdd, sumBy } from '../../base/collections.js';
import type { Warning } from '../../base/warnings.js';
import { STAGE_STATES, type StageState } from '../../protocol/stage-states.js';
import type { Recording } from '../../recording/model.js';
import type { ScopeData } from '../../recording/scope-data.js';
import type { Execution, IntervalTable } from '../../recording/tables.js';
import { firstPassTest } from '../scopes/passes.js';
import { CoveredTime } from '../stats/covered-time.js';

// With less work than this in all stages together, something outside them holds the pipeline up.
const LEAST_BUSY = 0.5;
// A stage that holds the pipeline up, and those before it, are starved for less than this share of their time.
const MOST_STARVED = 0.1;
// A stage that was busy for at least this share of the busiest one's time ties with it.
const TIE = 0.9;
// A stage is unseen if it was timed for less than this share of the longest stage's time.
const LEAST_SEEN = 0.25;

/** The share of each state is from 0 to 1. */
export interface StageReport extends Record<StageState, number> {
  name: string;
  /** Summed over its threads. */
  activeNs: number;
  /** The time during which it was active on any thread. */
  seenNs: number;
  threads: number;
}

interface StageTime {
  isFirstPass: (execution: Execution) => boolean;
  stateNs: Float64Array;
  /** By run. */
  seen: Map<number, CoveredTime>;
  /** The stage's threads in its first run. */
  threads: Set<number>;
}

export class StageTotals {
  readonly #times = new Map<ScopeData, StageTime>();

  constructor(readonly stages: ScopeData[]) {}

  add(stage: ScopeData, table: IntervalTable): void {
    const { isFirstPass, stateNs, seen, threads } = getOrAdd(this.#times, stage, () => ({
      isFirstPass: firstPassTest(stage.others),
      stateNs: new Float64Array(STAGE_STATES.length),
      seen: new Map(),
      threads: new Set<number>(),
    }));
    if (!isFirstPass(table)) return;
    const { run, length, thread, start, elapsed, state } = table;
    const covered = getOrAdd(seen, run, () => new CoveredTime());
    for (let row = 0; row < length; row++) {
      stateNs[state[row]] += elapsed[row];
      covered.add(start[row], start[row] + elapsed[row]);
      if (run === stage.others[0].run) threads.add(thread[row]);
    }
  }

  finish(): StageReport[] {
    return this.stages.flatMap((stage) => {
      const time = this.#times.get(stage);
      const activeNs = sumBy(time?.stateNs ?? [], (ns) => ns);
      if (!time || !(activeNs > 0)) return [];
      const [busy, starved, blocked] = time.stateNs.map((ns) => ns / activeNs);
      const seenNs = sumBy(time.seen.values(), ({ ns }) => ns);
      return { name: stage.name, busy, starved, blocked, activeNs, seenNs, threads: time.threads.size };
    });
  }
}

/** Whether it is one of the stages that the preload makes of every child's pipes, which the program may never use. */
export const isChildStage = (name: string): boolean => name.startsWith('child:');

/** A stage with only `wait` is timed from its first wait to its last, so one that seldom has to wait can go unseen. */
export function unseenStages({ stages }: Recording, reports: StageReport[]): Warning[] {
  const seen = new Map(reports.map(({ name, seenNs }) => [name, seenNs]));
  const leastNs = LEAST_SEEN * Math.max(0, ...seen.values());
  const unseen = stages.filter(
    ({ name, isFollowed }) => !isFollowed && !isChildStage(name) && (seen.get(name) ?? 0) <= leastNs,
  );
  return unseen.map(({ name }) => ({
    code: 'stage-unseen',
    message: `${name} was timed for little or none of the run. If it ran throughout, it may be the bottleneck: call its wait() for every item, even when there is nothing to wait for. Or its worker has been stuck since before the capture began.`,
  }));
}

/**
 * The stages that hold the pipeline up: none, one, or several that tie. They are ranked by their busy time.
 * By share, one that was flat out for a moment would win.
 */
export function findBottlenecks(stages: StageReport[]): string[] {
  const busyNs = ({ busy, seenNs }: StageReport): number => busy * seenNs;
  const longestNs = Math.max(0, ...stages.map(({ seenNs }) => seenNs));
  const lasting = stages.filter(({ seenNs }) => seenNs >= longestNs / 2);
  const allWaitForInput = lasting.every(({ starved }) => starved >= MOST_STARVED);
  if (allWaitForInput || sumBy(stages, busyNs) <= LEAST_BUSY * longestNs) return [];
  const ranked = [...stages].sort((a, b) => busyNs(b) - busyNs(a));
  return ranked.filter((stage) => busyNs(stage) >= TIE * busyNs(ranked[0])).map(({ name }) => name);
}

/** A stage is the bottleneck only if no other is about as busy. */
export const reportBusiest = (busiest: string[]): { bottleneck: string | null; tiedStages: string[] } => ({
  bottleneck: busiest.length === 1 ? busiest[0] : null,
  tiedStages: busiest.length > 1 ? busiest : [],
});
