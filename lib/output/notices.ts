// What is missing or estimated in a report. Each notice appears once, however many scopes it applies to.
import type { Report } from '../analysis/results/report-shape.js';
import type { ScopeReport } from '../analysis/scopes/scope-report.js';
import { groupBy, sumBy } from '../base/collections.js';
import { attempt } from '../base/errors.js';
import { formatTime } from '../base/numbers.js';
import { counted } from '../base/words.js';
import { causeColumn, causeOfColumn } from '../protocol/causes.js';
import { scopeTitle } from '../recording/scope-data.js';
import type { Section } from './document.js';

const NAMED_SCOPES = 3;
// Nearly every scope loses a little time to interrupts.
const NOTABLE_UNKNOWN = 0.05;

interface Notice {
  scope: ScopeReport;
  metric: string;
  /** The notice's text, given its number of calls. Notices with otherwise the same text are merged. */
  words: (calls: string) => string;
  calls?: number;
}

function isWorthTelling({ causes = {}, slowest, calls, marks }: ScopeReport, metric: string): boolean {
  if (calls === 0 && marks > 0) return false;
  if (metric !== causeColumn('unknown')) return true;
  const share = (causes.unknown ?? 0) / sumBy(Object.values(causes), (ns) => ns);
  return share >= NOTABLE_UNKNOWN || slowest.some(({ cause }) => cause === 'unknown');
}

function noticesOf(scope: ScopeReport): Notice[] {
  const { unavailable, missing, estimates, notes, gc, causes } = scope;
  const notices: Notice[] = [];
  const add = (metric: string, words: Notice['words'], calls?: number): number =>
    notices.push({ scope, metric, words, calls });
  for (const [name, reason] of Object.entries(unavailable))
    if (isWorthTelling(scope, name))
      add(name, () => (name === causeColumn('unknown') ? reason : `not measured: ${reason}`));
  for (const [name, { calls, reason }] of Object.entries(missing))
    add(name, (all) => `missing for ${all}: ${reason}`, calls);
  for (const [name, { calls, reason }] of Object.entries(estimates))
    add(name, (all) => `~ an estimate${causeOfColumn(name) ? '' : ` for ${all}`}, ${reason}`, calls);
  for (const [name, note] of Object.entries(notes)) add(name, () => note);
  if (gc?.calls && causes?.gc === undefined)
    add('garbage collection', (all) => `paused ${all} for ${formatTime(gc.pausedNs)} of their time`, gc.calls);
  if (gc?.unobserved && !Object.hasOwn(unavailable, causeColumn('gc')))
    add('garbage collection', (all) => `unknown for ${all}, because the runtime had not told of it`, gc.unobserved);
  return notices;
}

export function noticeSection(scopes: ScopeReport[]): Section {
  const frameScopes = scopes.filter(({ kind }) => kind === 'frames');
  const notes = [...groupBy(scopes.flatMap(noticesOf), ({ words }) => words('')).values()].map((alike) => {
    const byScope = groupBy(alike, ({ scope }) => scope);
    const calls = sumBy(byScope.values(), (own) => Math.max(...own.map((notice) => notice.calls ?? 0)));
    const titles = [...byScope.keys()].map(scopeTitle);
    const isEverywhere =
      byScope.size === scopes.length || (byScope.size > 1 && frameScopes.every((scope) => byScope.has(scope)));
    const where = isEverywhere
      ? ''
      : ` of ${titles.length > NAMED_SCOPES ? counted(titles.length, 'scope') : titles.join(' and ')}`;
    return `${[...new Set(alike.map(({ metric }) => metric))].join(', ')}${where}: ${alike[0].words(counted(calls, 'call'))}.`;
  });
  return { title: 'Notes', panels: [{ notes }] };
}

/** Says what time a rolling capture covers, in seconds for `--since` and in UTC for a service's log. */
export function gapNotes({ gaps = [], processes }: Report): string[] {
  if (gaps.length === 0) return [];
  const [[first, ...later], isOneProcess] = [gaps, processes.length === 1];
  if (!isOneProcess) return ['These rolling captures have let older stretches go, and the figures leave them out.'];
  const timeOf = (ns: number): string => {
    const wall = attempt(() => new Date(Date.parse(processes[0].startedAt) + ns / 1e6).toISOString());
    return `${(ns / 1e9).toFixed(1)}s${wall ? ` (${wall.slice(0, 19).replace('T', ' ')} UTC)` : ''}`;
  };
  const inner = first.sinceNs === 0 ? later : gaps;
  const since = `This rolling capture holds the time since ${timeOf(gaps[gaps.length - 1].untilNs)}`;
  return [
    inner.length === 0 ? `${since}.` : `${since}, and ${counted(inner.length, 'earlier period')} with late calls.`,
  ];
}
