// Calls that missed their ticks, or that drift away from their period.
import { sumBy } from '../../base/collections.js';
import { formatTime } from '../../base/numbers.js';
import { counted } from '../../base/words.js';
import type { ScopeData } from '../../recording/scope-data.js';
import type { HeldTicks } from '../paths/held-ticks.js';
import type { MeasuredCadence } from '../scopes/cadence.js';
import { blameStalls } from './blame.js';
import type { Draft, Facts, Rule } from './finding.js';
import { CADENCE } from './thresholds.js';
import { ADVICE, STALLED_BY } from './wording.js';

function missedTicks({ scope, periodNs, gaps, holds, cause }: HeldTicks, { samples, recording }: Facts): Draft {
  const worst = gaps.reduce((a, b) => (b.elapsed > a.elapsed ? b : a));
  const missed = sumBy(gaps, ({ ticks }) => ticks);
  const isOwnDoing = cause === 'cpu' || cause === 'sleep';
  const blame = isOwnDoing ? blameStalls(holds, samples, false) : undefined;
  const doing = cause && STALLED_BY[cause];
  const longestNs = Math.max(...holds.map(({ elapsed }) => elapsed));
  return {
    ...blame,
    code: 'cadence',
    scope: scope.name,
    headline: `${scope.name} missed ${counted(missed, 'tick')} of ${formatTime(periodNs)}${holds.length > 0 ? ', because the event loop was held' : ''}.`,
    evidence: [
      blame?.sentence,
      holds.length > 0
        ? `It was held ${holds.length === 1 ? 'once, for' : `${counted(holds.length, 'time')}, for up to`} ${formatTime(longestNs)}${doing ? `, while its thread ${doing}` : ''}.`
        : 'No long turn of its event loop was recorded then.',
      `The latest call came ${formatTime(worst.elapsed)} after it was due, ${formatTime(worst.start)} into the run.`,
    ],
    advice: cause ? ADVICE[isOwnDoing ? 'event-loop' : cause] : 'Look at what it waits for before each call.',
    during: gaps.map((gap) => ({ ...gap, run: recording.threads[gap.thread].run })),
    lostNs: sumBy(gaps, ({ elapsed }) => elapsed),
  };
}

function drift(scope: ScopeData, { periodNs, pace }: MeasuredCadence): Draft[] {
  const offNs = Math.abs(pace?.steadyDriftNs ?? 0);
  if (!pace || offNs < Math.max(CADENCE.driftPeriods * periodNs, CADENCE.timerNs)) return [];
  const isBehind = pace.steadyDriftNs > 0;
  // A drift may show only in the fourth digit.
  const digits = Math.abs(pace.periodNs - periodNs) < periodNs / 100 ? 6 : 3;
  const truePeriod = `${Number((pace.periodNs / 1e6).toPrecision(digits))} ms`;
  return [
    {
      code: 'cadence',
      scope: scope.name,
      headline: `${scope.name} drifts: its calls come every ${truePeriod}, and are due every ${formatTime(periodNs)}.`,
      evidence: [`After ${counted(pace.calls, 'call')}, it was ${formatTime(offNs)} ${isBehind ? 'behind' : 'ahead'}.`],
      advice:
        'If a timer paces it, try waiting until each call is due, counted from the first, and not for a fixed time.',
      lostNs: offNs,
    },
  ];
}

export const cadence: Rule = (facts) => [
  ...facts.lost.ticks.map((held) => missedTicks(held, facts)),
  ...[...facts.cadences].flatMap(([scope, own]) => drift(scope, own)),
];
