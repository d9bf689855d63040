// The few findings with which a report opens, most time lost first.
import { cadence } from './cadence.js';
import { childBlocked } from './child-blocked.js';
import { failedCalls } from './failed.js';
import type { Draft, Facts, Finding, Rule } from './finding.js';
import { hindrances } from './hindrances.js';
import { growingLatency } from './growing-latency.js';
import { incompleteJourneys } from './incomplete.js';
import { costlyKinds } from './kinds.js';
import { neverEnded } from './never-ended.js';
import { oneThread } from './one-thread.js';
import { costlyScenes } from './scenes.js';
import { slowFrames } from './slow-frames.js';
import { stalls } from './stalls.js';

const RULES: Rule[] = [
  hindrances,
  neverEnded,
  childBlocked,
  failedCalls,
  slowFrames,
  costlyKinds,
  costlyScenes,
  cadence,
  stalls,
  growingLatency,
  incompleteJourneys,
  oneThread,
];
const MOST = { findings: 5, frames: 1000 };

// A frame that never ended or never left is later than any other. What more threads would save is unknown, so that comes last.
const rankOf = ({ code, lostNs }: Draft): number =>
  code === 'never-ended' ? Number.MAX_VALUE : (lostNs ?? (code === 'incomplete' ? Number.MAX_SAFE_INTEGER : 0));

function finished({
  code,
  scope,
  headline,
  evidence: given = [],
  advice,
  frames,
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
    frames: frames.slice(0, MOST.frames),
    labels: Object.keys(labels).length > 0 ? labels : undefined,
    lostNs: lostNs === null ? null : Math.round(lostNs),
    function: rest.function,
    caller: rest.caller,
  };
}

export function makeFindings(facts: Facts): Finding[] {
  const drafts = RULES.flatMap((rule) => rule(facts));
  return drafts
    .sort((a, b) => rankOf(b) - rankOf(a))
    .slice(0, MOST.findings)
    .map(finished);
}
