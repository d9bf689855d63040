// The stages and gauges of a recording.
import { sumBy } from '../base/collections.js';
import { type Stats, statsOf } from '../base/stats.js';
import { STAGE_STATES, type StageState } from '../protocol/stage-states.js';
import type { CallTable, Recording, ScopeData, Warning } from '../recording/model.js';
import { coveredNs } from '../recording/overlap.js';
import { runsOf } from './passes.js';

// With less work than this in all stages together, something outside them holds the pipeline up.
const LEAST_BUSY = 0.5;
// Of the longest stage's time.
const LEAST_SEEN = 0.25;

/** The shares are of 1. */
export interface StageReport extends Record<StageState, number> {
  name: string;
  /** Summed over its threads. */
  activeNs: number;
  /** During which it was active on any thread. */
  seenNs: number;
  threads: number;
}

export interface GaugeReport {
  name: string;
  units: string;
  info: string;
  /** The gauge that includes it. The two are never added up. */
  parent: string | null;
  depth: number;
  /** Of the finite samples. Null if it has none. */
  stats: Stats | null;
  last: number | null;
}

/** One pass of each run. */
export function firstPasses(tables: CallTable[]): CallTable[] {
  return runsOf({ tables }).map(([first]) => first);
}

export function reportStages({ stages }: Recording): StageReport[] {
  return stages.flatMap(({ name, tables: all }) => {
    const tables = firstPasses(all);
    const stateNs = STAGE_STATES.map((_, state) =>
      sumBy(tables, ({ elapsed, frame }) =>
        elapsed.reduce((sum, ns, row) => (frame[row] === state ? sum + ns : sum), 0),
      ),
    );
    const activeNs = sumBy(stateNs, (ns) => ns);
    const [busy, starved, blocked] = stateNs.map((ns) => ns / activeNs);
    const seenNs = sumBy(tables, (table) => coveredNs(table));
    return activeNs > 0
      ? [{ name, busy, starved, blocked, activeNs, seenNs, threads: new Set(tables[0].thread).size }]
      : [];
  });
}

/** A stage with only `wait` is timed from its first wait to its last, so one that seldom has to wait can go unseen. */
export function unseenStages({ stages }: Recording, reports: StageReport[]): Warning[] {
  const seen = new Map(reports.map(({ name, seenNs }) => [name, seenNs]));
  const leastNs = LEAST_SEEN * Math.max(0, ...seen.values());
  const unseen = stages.filter(({ name, isFollowed }) => !isFollowed && (seen.get(name) ?? 0) <= leastNs);
  return unseen.map(({ name }) => ({
    code: 'stage-unseen',
    message: `${name} was timed for little or none of the run. If it ran throughout, it may be the bottleneck: call its wait() for every item, even when there is nothing to wait for. Or its worker has been stuck since before the capture began.`,
  }));
}

/** By time and not by share, or a stage that was flat out for a moment would win. */
export function findBottleneck(stages: StageReport[]): string | null {
  const busyNs = ({ busy, seenNs }: StageReport): number => busy * seenNs;
  return sumBy(stages, busyNs) <= LEAST_BUSY * Math.max(0, ...stages.map(({ seenNs }) => seenNs))
    ? null
    : stages.reduce((most, stage) => (busyNs(stage) > busyNs(most) ? stage : most)).name;
}

/** Each gauge is followed by its children. A parent that was never set is still listed. */
export function reportGauges({ gauges }: Recording): GaugeReport[] {
  const byName = new Map(gauges.map((gauge) => [gauge.name, gauge]));
  const parentOf = (name: string): string | null => byName.get(name)?.declared?.parent ?? null;
  const names = [...new Set(gauges.flatMap(({ name }) => [parentOf(name) ?? name, name]))];
  const describe = (name: string, depth: number, gauge?: ScopeData): GaugeReport => {
    const samples = firstPasses(gauge?.marks ?? []).map(({ frame }) => frame.filter(Number.isFinite));
    return {
      name,
      units: gauge?.declared?.units ?? '',
      info: gauge?.declared?.info ?? '',
      parent: parentOf(name),
      depth,
      stats: statsOf(...samples),
      last: samples.at(-1)?.at(-1) ?? null,
    };
  };
  const below = (parent: string | null, depth: number): GaugeReport[] =>
    names
      .filter((name) => parentOf(name) === parent)
      .flatMap((name) => [describe(name, depth, byName.get(name)), ...below(name, depth + 1)]);
  return below(null, 0);
}
