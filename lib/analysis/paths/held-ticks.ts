// Which of a scope's missed ticks are worth a finding, and what held its loop when they were due.
import { groupBy } from '../../base/collections.js';
import type { Cause } from '../../protocol/causes.js';
import type { ScopeData } from '../../recording/scope-data.js';
import { isCoveredBy, type MissedTicks } from '../scopes/cadence.js';
import type { Evidence, Loss } from './losses.js';
import type { JudgedStall } from './stalls.js';

/** The ticks that a scope missed for one reason. Ticks lost to a slow call are reported with that call. */
export interface HeldTicks {
  scope: ScopeData;
  periodNs: number;
  gaps: MissedTicks[];
  /** For each gap, the longest stretch in which its loop could not turn. Without any, there is no cause either. */
  holds: JudgedStall[];
  cause: Cause | undefined;
}

export function heldTicks({ cadences, stalls }: Evidence, losses: Loss[]): HeldTicks[] {
  const slow = groupBy(new Set(losses.flatMap(({ own, call }) => [own, call])), ({ thread }) => thread);
  const holdOf = (gap: MissedTicks): JudgedStall | undefined => {
    const holds = stalls.holding(gap.thread, gap);
    return isCoveredBy(gap, holds) ? holds.reduce((a, b) => (b.elapsed > a.elapsed ? b : a)) : undefined;
  };
  // Scopes that follow one another miss the same ticks, so each hold is reported once.
  const told = new Set<JudgedStall | undefined>();
  const byRank = [...cadences].sort(
    ([, a], [, b]) => Number(b.isDeclared) - Number(a.isDeclared) || b.missed - a.missed,
  );
  return byRank.flatMap(([scope, { periodNs, isDeclared, gaps }]) => {
    const news = gaps
      .map((gap) => ({ gap, hold: holdOf(gap) }))
      // Unless its period is declared, a call that does not come while the loop is free may not have been due.
      .filter(({ hold }) => (hold ? !told.has(hold) && !hold.atStartup : isDeclared))
      .filter(({ gap }) => !isCoveredBy(gap, slow.get(gap.thread) ?? []));
    for (const { hold } of news) told.add(hold);
    return [...groupBy(news, ({ hold }) => hold?.cause)].map(([cause, alike]) => ({
      scope,
      periodNs,
      cause,
      gaps: alike.map(({ gap }) => gap),
      holds: [...new Set(alike.flatMap(({ hold }) => hold ?? []))],
    }));
  });
}
