// The few findings with which a report opens, most time lost first.
import { orNull } from '../../base/stats.js';
import { countRuns } from '../../recording/tables.js';
import { cadence } from './cadence.js';
import { childBlocked } from './child-blocked.js';
import { failedCalls } from './failed.js';
import { type Draft, type Facts, type Finding, isOfLimit, type Rule, type RunStretch } from './finding.js';
import { hindrances } from './hindrances.js';
import { growingLatency } from './growing-latency.js';
import { incompleteJourneys } from './incomplete.js';
import { costlyKinds } from './kinds.js';
import { limit } from './limit.js';
import { memory } from './memory.js';
import { neverEnded } from './never-ended.js';
import { costlyScenes } from './scenes.js';
import { slowFrames } from './slow-frames.js';
import { stalls } from './stalls.js';
import { GAIN } from './thresholds.js';

const RULES: Rule[] = [
  hindrances,
  neverEnded,
  childBlocked,
  memory,
  failedCalls,
  slowFrames,
  costlyKinds,
  costlyScenes,
  cadence,
  stalls,
  growingLatency,
  incompleteJourneys,
  limit,
];
const MOST = { findings: 5, frames: 1000, stretches: 1000 };
const LEAST_GAP_NS = 1e6;

/** A frame that never ended or never left is later than any other. Memory can get a program killed. Late and failed frames matter more than speed. */
function rankOf({ code, lostNs }: Draft, { elapsedNs, scopes, journeys }: Facts): number {
  if (code === 'never-ended' || code === 'died') return Number.MAX_VALUE;
  if (code === 'memory') return elapsedNs;
  if (!isOfLimit({ code })) return lostNs ?? (code === 'incomplete' ? Number.MAX_SAFE_INTEGER : 0);
  const comesLast =
    [...scopes.values()].some(({ explained, failures }) => explained.late ?? failures.calls > 0) ||
    journeys.some(({ report }) => report.late);
  return comesLast ? 0 : (lostNs ?? elapsedNs * (1 - 1 / GAIN.least));
}

/** Joins stretches that touch. While too many are left, it joins them across ever wider gaps. */
function joinedStretches(all: NonNullable<Draft['during']>, gapNs = 0): RunStretch[] {
  const joined: RunStretch[] = [];
  const placed = all.filter(({ start, elapsed }) => Number.isFinite(start + elapsed));
  for (const { run, start, elapsed } of placed.sort((a, b) => a.run - b.run || a.start - b.start)) {
    const [last, sinceNs, untilNs] = [joined.at(-1), Math.round(start), Math.round(start + elapsed)];
    if (last?.run === run && sinceNs <= last.untilNs + gapNs) last.untilNs = Math.max(last.untilNs, untilNs);
    else joined.push({ run, sinceNs, untilNs });
  }
  const isFewEnough = joined.length <= Math.max(MOST.stretches, countRuns(joined));
  return isFewEnough ? joined : joinedStretches(placed, Math.max(LEAST_GAP_NS, 4 * gapNs));
}

function finished({
  code,
  scope,
  headline,
  evidence: given = [],
  advice,
  calls = [],
  during = calls,
  labels = {},
  lostNs,
  ...rest
}: Draft): Finding {
  const evidence = given.filter((sentence) => typeof sentence === 'string');
  return {
    code,
    scope,
    headline,
    evidence,
    advice,
    message: [headline, ...evidence, advice].filter(Boolean).join(' '),
    gain: rest.gain,
    command: rest.command,
    frames: [...new Set(calls.map(({ frame }) => frame))].slice(0, MOST.frames),
    calls: calls
      .slice(0, MOST.frames)
      .map(({ frame, run, start, elapsed }) => ({ frame, run, start: orNull(start), elapsed: orNull(elapsed) })),
    during: joinedStretches(during),
    labels: Object.keys(labels).length > 0 ? labels : undefined,
    lostNs: lostNs === null ? null : Math.round(lostNs),
    function: rest.function,
    caller: rest.caller,
  };
}

export function makeFindings(facts: Facts): Finding[] {
  const drafts = RULES.flatMap((rule) => rule(facts));
  // If the run hangs, what limits its speed does not matter.
  const hangs = drafts.some(({ code }) => code === 'never-ended' || code === 'child-blocked');
  return drafts
    .filter((draft) => !(hangs && isOfLimit(draft)))
    .sort((a, b) => rankOf(b, facts) - rankOf(a, facts))
    .slice(0, MOST.findings)
    .map(finished);
}
