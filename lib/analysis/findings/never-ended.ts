// Findings of calls that a process died in, or that hang.
import { groupBy } from '../../base/collections.js';
import { formatTime } from '../../base/numbers.js';
import { counted } from '../../base/words.js';
import type { OpenCallData } from '../../recording/model.js';
import { type LatestStarts, TELLING_NS } from '../scopes/open-calls.js';
import { blameOpenCall } from './blame.js';
import { type Finding, nameOfThread } from './loss-finding.js';
import type { Evidence } from './losses.js';
import { sentences } from './wording.js';

// A frame hangs once it is open for this long, and for this many times its scope's p99. A span may just be queued.
const HUNG = {
  sync: { leastNs: 500e6, ratio: 2, withoutPeersNs: 500e6 },
  span: { leastNs: 1e9, ratio: 10, withoutPeersNs: 10e9 },
};
const NAMED_CALLS = 4;

const isFrame = ({ scope }: OpenCallData): boolean => scope.kind === 'frames';
const titleOf = (call: OpenCallData): string =>
  `${isFrame(call) ? 'frame' : 'call'} ${call.frame} of ${call.scope.name}`;

/** Of each thread's nested calls the innermost. A frame's id says more than a range inside it. */
function innermost(calls: OpenCallData[]): OpenCallData[] {
  const holding = calls.filter(({ holdsThread }) => holdsThread);
  return [...groupBy(holding, ({ thread }) => thread).values()].map((nested) =>
    (nested.some(isFrame) ? nested.filter(isFrame) : nested).reduce((a, b) => (b.start > a.start ? b : a)),
  );
}

function toFinding(calls: OpenCallData[], words: string[], lostNs: number | null, { samples }: Evidence): Finding {
  const [{ scope }] = calls;
  const profiles = calls.length === 1 ? samples.ofCall(calls[0]) : undefined;
  const blame = profiles && blameOpenCall(profiles);
  return {
    code: 'never-ended',
    scope: scope.name,
    message: sentences(words[0], blame?.sentence, ...words.slice(1)),
    frames: calls.filter((call) => call.scope === scope).map(({ frame }) => frame),
    lostNs,
    ...(blame && { function: blame.function, caller: blame.caller }),
  };
}

/** Nothing tells which thread it died on, so every call that was under way is named. */
function deathFinding(pid: number, open: OpenCallData[], evidence: Evidence): Finding {
  const others = open.filter((call) => !call.holdsThread && isFrame(call)).sort((a, b) => b.openNs - a.openNs);
  const calls = [...innermost(open), ...others];
  if (calls.length === 0) {
    const message = `Process ${pid} died while none of its frames was open. It crashed elsewhere, or a signal ended it.`;
    return { code: 'died', scope: null, message, frames: [], lostNs: null };
  }
  const named = calls.slice(0, NAMED_CALLS).map((call) => {
    const age = call.openNs >= TELLING_NS ? ` for at least ${formatTime(call.openNs)}` : '';
    return `${titleOf(call)}, ${call.isSpan ? 'begun' : 'open'} on ${nameOfThread(evidence.recording.threads[call.thread])}${age && call.isSpan ? ' and open' : ''}${age}`;
  });
  if (calls.length > NAMED_CALLS) named.push(`${calls.length - NAMED_CALLS} more`);
  const words =
    calls.length === 1
      ? [`Process ${pid} died during ${named[0]}.`, 'If it crashed or ran out of memory, try that input alone.']
      : [
          `Process ${pid} died during ${counted(calls.length, 'call')}: ${named.join('; ')}.`,
          'If it crashed or ran out of memory, try each of those inputs alone.',
        ];
  return toFinding(calls, words, null, evidence);
}

function hangFinding(alike: OpenCallData[], latest: LatestStarts, evidence: Evidence): Finding[] {
  const [call] = alike;
  const { leastNs, ratio, withoutPeersNs } = HUNG[call.isSpan ? 'span' : 'sync'];
  const usualNs = evidence.scopes.get(call.scope)?.metrics.elapsed?.p99;
  const hungNs = usualNs === undefined ? withoutPeersNs : Math.max(leastNs, ratio * usualNs);
  const hung = alike.filter(({ openNs }) => openNs >= hungNs);
  // A frame without peers may be a whole file's, in which other calls come and go.
  const goesOn = call.start + call.openNs - (latest.byThread.get(call.thread) ?? -Infinity) < leastNs;
  if (hung.length === 0 || (usualNs === undefined && goesOn)) return [];
  const [thread, time] = [nameOfThread(evidence.recording.threads[call.thread]), formatTime(call.openNs)];
  const fact = call.state === 'running' ? `has not ended after ${time}` : `had not ended after ${time}`;
  const words = [`Frame ${call.frame} of ${call.scope.name} ${fact}, ${call.isSpan ? 'begun ' : ''}on ${thread}.`];
  if (hung.length > 1) words.push(`Nor had ${counted(hung.length - 1, 'later one')}.`);
  return [toFinding(hung, words, call.openNs - (usualNs ?? 0), evidence)];
}

export function neverEndedFindings(evidence: Evidence, latest: LatestStarts): Finding[] {
  const byState = groupBy(evidence.recording.openCalls, ({ state }) => state === 'died');
  const [dead, others] = [byState.get(true) ?? [], (byState.get(false) ?? []).filter(isFrame)];
  const spans = others.filter(({ isSpan }) => isSpan).sort((a, b) => b.openNs - a.openNs);
  const suspects = [...innermost(others).map((call) => [call]), ...groupBy(spans, ({ scope }) => scope).values()];
  return [
    ...evidence.recording.deaths.map(({ run, pid }) =>
      deathFinding(
        pid,
        dead.filter((call) => call.run === run && call.pid === pid),
        evidence,
      ),
    ),
    ...suspects.flatMap((alike) => hangFinding(alike, latest, evidence)),
  ];
}
