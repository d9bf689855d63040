// Which of a scope's missed ticks are worth a finding, and what held its loop when they were due.
import { groupBy } from '../../base/collections.js';
import type { ScopeData } from '../../recording/model.js';
import { isCoveredBy, type MeasuredCadence, type MissedTicks } from '../scopes/cadence.js';
import type { Evidence, Loss } from './losses.js';
import type { JudgedStall } from './stalls.js';

// Each is held against all the slow calls.
const MOST_GAPS = 2000;

/** The ticks that a scope missed, apart from those that a slow call cost. */
export interface HeldTicks {
  scope: ScopeData;
  cadence: MeasuredCadence;
  gaps: MissedTicks[];
  /** The stretches in which its loop could not turn meanwhile. */
  holds: JudgedStall[];
}

/** Unless its period is declared, a call that does not come while the loop is free may not have been due. */
export function heldTicks({ cadences, stalls }: Evidence, losses: Loss[]): HeldTicks[] {
  const slow = groupBy(
    losses.flatMap(({ own, call }) => [...new Set([own, call])]),
    ({ thread }) => thread,
  );
  const told = new Set<JudgedStall>();
  // Scopes that follow one another miss the same ticks.
  const byRank = [...cadences].sort(
    ([, a], [, b]) => Number(b.isDeclared) - Number(a.isDeclared) || b.missed - a.missed,
  );
  return byRank.flatMap(([scope, cadence]) => {
    const holdsOf = (gap: MissedTicks): JudgedStall[] => {
      const holds = stalls.holding(gap.thread, gap);
      return isCoveredBy(gap, holds) ? holds.filter((hold) => 4 * hold.elapsed >= cadence.periodNs) : [];
    };
    const isNews = (gap: MissedTicks): boolean =>
      holdsOf(gap).length > 0 ? holdsOf(gap).some((hold) => !told.has(hold) && !hold.atStartup) : cadence.isDeclared;
    const gaps = cadence.gaps
      .slice(0, MOST_GAPS)
      .filter((gap) => isNews(gap) && !isCoveredBy(gap, slow.get(gap.thread) ?? []));
    const holds = [...new Set(gaps.flatMap(holdsOf))];
    for (const hold of holds) told.add(hold);
    // Where most calls come that late, it is their pace.
    const isPace = 2 * cadence.gaps.length >= (cadence.pace?.calls ?? Infinity) - 1;
    return gaps.length > 0 && !isPace ? { scope, cadence, gaps, holds } : [];
  });
}
