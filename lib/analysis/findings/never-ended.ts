// Calls that a process died in, or that hang.
import { groupBy } from '../../base/collections.js';
import { formatTime } from '../../base/numbers.js';
import { counted } from '../../base/words.js';
import type { OpenCallData } from '../../recording/model.js';
import { TELLING_NS } from '../scopes/open-calls.js';
import { HUNG } from './thresholds.js';
import { blameOpenCall } from './blame.js';
import type { Draft, Facts, Rule } from './finding.js';
import { lastMemoryWords } from './memory.js';
import { nameOfThread, titleOf } from './wording.js';

const NAMED_CALLS = 4;

const isFrame = ({ scope }: OpenCallData): boolean => scope.kind === 'frames';

/** Of each thread's nested calls the innermost. A frame's id says more than a range inside it. */
function innermost(calls: OpenCallData[]): OpenCallData[] {
  const holding = calls.filter(({ holdsThread }) => holdsThread);
  return [...groupBy(holding, ({ thread }) => thread).values()].map((nested) =>
    (nested.some(isFrame) ? nested.filter(isFrame) : nested).reduce((a, b) => (b.start > a.start ? b : a)),
  );
}

function about(calls: OpenCallData[], { samples }: Facts): Omit<Draft, 'headline'> {
  const [{ scope, labels }] = calls;
  const profiles = calls.length === 1 ? samples.ofCall(calls[0]) : undefined;
  const blame = profiles && blameOpenCall(profiles);
  return {
    ...blame,
    code: 'never-ended',
    scope: scope.name,
    evidence: [blame?.sentence],
    calls: calls.filter((call) => call.scope === scope).map((call) => ({ ...call, elapsed: NaN })),
    during: calls.map(({ run, start, openNs }) => ({ run, start, elapsed: openNs })),
    labels,
    lostNs: null,
  };
}

/** Nothing tells which thread it died on, so every call that was under way is named. */
function death(run: number, pid: number, open: OpenCallData[], facts: Facts): Draft {
  const memory = lastMemoryWords(run, pid, facts);
  const others = open.filter((call) => !call.holdsThread && isFrame(call)).sort((a, b) => b.openNs - a.openNs);
  const calls = [...innermost(open), ...others];
  if (calls.length === 0) {
    const headline = `Process ${pid} died while none of its frames was open.`;
    return {
      code: 'died',
      scope: null,
      headline,
      evidence: ['It crashed elsewhere, or a signal ended it.', ...memory],
      lostNs: null,
    };
  }
  const named = calls.slice(0, NAMED_CALLS).map((call) => {
    const age =
      call.openNs >= TELLING_NS ? `${call.isSpan ? ' and open' : ''} for at least ${formatTime(call.openNs)}` : '';
    const thread = nameOfThread(facts.recording.threads[call.thread]);
    return `${isFrame(call) ? 'frame' : 'call'} ${titleOf(call)} of ${call.scope.name}, ${call.isSpan ? 'begun' : 'open'} on ${thread}${age}`;
  });
  if (calls.length > NAMED_CALLS) named.push(`${calls.length - NAMED_CALLS} more`);
  const isOne = calls.length === 1;
  const found = about(calls, facts);
  return {
    ...found,
    evidence: [...(found.evidence ?? []), ...memory],
    headline: `Process ${pid} died during ${isOne ? '' : `${counted(calls.length, 'call')}: `}${named.join('; ')}.`,
    advice: `If it crashed or ran out of memory, try ${isOne ? 'that input' : 'each of those inputs'} alone.`,
  };
}

function hang(alike: OpenCallData[], facts: Facts): Draft[] {
  const [call] = alike;
  const { leastNs, ratio, withoutPeersNs } = HUNG[call.isSpan ? 'span' : 'sync'];
  const usualNs = facts.scopes.get(call.scope)?.metrics.elapsed?.p99;
  const hung = alike.filter(
    ({ openNs }) => openNs >= (usualNs === undefined ? withoutPeersNs : Math.max(leastNs, ratio * usualNs)),
  );
  // A frame without peers may be a whole file's, in which other calls come and go.
  const goesOn = call.start + call.openNs - (facts.extents.latestStarts.get(call.thread) ?? -Infinity) < leastNs;
  if (hung.length === 0 || (usualNs === undefined && goesOn)) return [];
  const [thread, found] = [nameOfThread(facts.recording.threads[call.thread]), about(hung, facts)];
  const headline = `Frame ${titleOf(call)} of ${call.scope.name} ${call.state === 'running' ? 'has' : 'had'} not ended after ${formatTime(call.openNs)}, ${call.isSpan ? 'begun ' : ''}on ${thread}.`;
  const evidence = hung.length > 1 ? [`Nor had ${counted(hung.length - 1, 'later one')}.`] : found.evidence;
  return [{ ...found, headline, evidence, lostNs: call.openNs - (usualNs ?? 0) }];
}

export const neverEnded: Rule = (facts) => {
  const byState = groupBy(facts.recording.openCalls, ({ state }) => state === 'died');
  const [dead, others] = [byState.get(true) ?? [], (byState.get(false) ?? []).filter(isFrame)];
  const spans = others.filter(({ isSpan }) => isSpan).sort((a, b) => b.openNs - a.openNs);
  const suspects = [...innermost(others).map((call) => [call]), ...groupBy(spans, ({ scope }) => scope).values()];
  const openIn = (run: number, pid: number): OpenCallData[] =>
    dead.filter((call) => call.run === run && call.pid === pid);
  return [
    ...facts.recording.deaths.map(({ run, pid }) => death(run, pid, openIn(run, pid), facts)),
    ...suspects.flatMap((alike) => hang(alike, facts)),
  ];
};
