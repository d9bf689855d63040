// The finding for the losses that one scope or journey had to one cause.

import { sumBy } from '../../base/collections.js';
import { formatCount, formatTime } from '../../base/numbers.js';
import { statsOf } from '../../base/stats.js';
import { counted } from '../../base/words.js';
import { type Cause, CAUSES, whyInferred } from '../../protocol/causes.js';
import { type ThreadData, threadTitle } from '../../recording/model.js';
import type { FunctionPlace } from '../../symbols/functions.js';
import { scopeTitle } from '../scopes/call-rows.js';
import { partOf } from '../paths/call.js';
import { describeBusy } from '../paths/other-threads.js';
import type { JudgedStall } from '../paths/stalls.js';
import { blameLosses } from './blame.js';
import type { Evidence, Loss, Subject } from './losses.js';
import { ADVICE, didOf, listFrames, sentences, STALLED_BY } from './wording.js';

// The threads that ran are looked up for this many calls.
const SAMPLED_CALLS = 50;
// A cause stands alone if it holds this share of the excess. Otherwise all are named that hold the second.
const [LEAST_ALONE, LEAST_NAMED] = [0.6, 0.1];

export interface Finding {
  /** A cause, or else `bigger`, `wait`, `stall`, `growing-latency`, `incomplete`, `never-ended`, `died`, `failed` or `one-thread`. */
  code:
    | Cause
    | 'bigger'
    | 'wait'
    | 'stall'
    | 'growing-latency'
    | 'incomplete'
    | 'never-ended'
    | 'died'
    | 'failed'
    | 'one-thread';
  /** The scope or journey. Null for a stall that hit no frame, and for `died`. */
  scope: string | null;
  message: string;
  /** Worst first, and at most 1,000. */
  frames: (number | string)[];
  /** Summed over its frames, each against an ordinary one. Null where nothing shows it: for `incomplete`, `one-thread` and a death. */
  lostNs: number | null;
  /** The function that the samples single out, and the nearest of the user's own above it. */
  function?: FunctionPlace;
  caller?: FunctionPlace;
}

export const codeOf = ({ cause, bigger }: Loss): Finding['code'] => (bigger ? 'bigger' : cause);

function howMany({ name, frames, slowFrames, hasBudget, isPartial }: Subject): string {
  const count = `${isPartial && !hasBudget ? 'Over ' : ''}${formatCount(slowFrames)} of ${counted(frames, 'frame')}`;
  return `${count} of ${name} ${slowFrames === 1 ? 'was' : 'were'} ${hasBudget ? 'late' : 'slow'}.`;
}

function whatHappened(losses: Loss[], { recording: { threads }, scopes }: Evidence): string {
  const [{ cause, call, bigger, pausedThread, subject, isBacklog }] = losses;
  if (cause === 'wait') return `waited before ${call.scope.name}`;
  if (isBacklog) return 'piled up behind a blocked event loop, and then queued';
  const where = scopeTitle(call.scope) === subject.name ? '' : ` in ${call.scope.name}`;
  if (bigger) {
    const ratio = statsOf(Float64Array.from(losses, (loss) => loss.bigger?.ratio ?? NaN))?.p50 ?? NaN;
    return `${losses.length === 1 ? 'was' : 'were'} simply bigger${where}, with ${formatCount(ratio)}× the usual ${bigger.field}`;
  }
  const whose = pausedThread === undefined ? '' : ` of ${nameOfThread(threads[pausedThread])}`;
  const hasOrdinary = Boolean(scopes.get(call.scope)?.explained.ordinaryCalls);
  return didOf(cause, threads[call.thread].limits, hasOrdinary) + whose + where;
}

export function nameOfThread(thread: ThreadData): string {
  const title = threadTitle(thread);
  return thread.named
    ? `the thread ${title}`
    : title === 'main thread'
      ? 'the main thread'
      : `the ${title} ${thread.tid}`;
}

function worstFrame({ call, holdup, cause, pausedThread, subject, isBacklog }: Loss, { scopes }: Evidence): string {
  if (holdup) {
    const { frame, latency, stepNs, waited, step } = holdup;
    return `Frame ${frame}: ${formatTime(latency)}, of which ${formatTime(stepNs)} ${waited ? 'before' : 'in'} ${step}.`;
  }
  const explained = scopes.get(call.scope)?.explained;
  const when = (explained?.late?.share ?? 0) > 0.5 ? 'when on time' : 'in ordinary frames';
  const usual = explained?.ordinaryCalls ? `, against a mean of ${formatTime(explained.ordinaryNs)} ${when}` : '';
  const partNs = cause === 'wait' || pausedThread !== undefined || isBacklog ? 0 : partOf(call.parts, cause);
  const isInferred = cause !== 'wait' && whyInferred(cause, call.isSpan) !== undefined;
  const part =
    partNs > 0 && partNs < 0.95 * call.elapsed ? ` (${cause}: ${isInferred ? 'about ' : ''}${formatTime(partNs)})` : '';
  const which = scopeTitle(call.scope) === subject.name ? 'Frame' : 'There, frame';
  return `${which} ${call.frame} took ${formatTime(call.elapsed)}${part}${usual}.`;
}

/** A call's cause is only the largest part of its excess. */
function otherCauses(losses: Loss[], { scopes }: Evidence): string | false {
  const [{ cause, bigger, pausedThread, call, isBacklog }] = losses;
  const explained = scopes.get(call.scope)?.explained;
  if (!explained || cause === 'wait' || bigger || pausedThread !== undefined || isBacklog) return false;
  const excesses = losses.map((loss) => explained.excessOf(loss.call));
  const parts = CAUSES.map((name) => ({
    name,
    ns: Math.max(
      0,
      sumBy(excesses, (excess) => partOf(excess, name)),
    ),
  }));
  const totalNs = sumBy(parts, ({ ns }) => ns);
  const named = parts.filter(({ ns }) => ns >= LEAST_NAMED * totalNs).sort((a, b) => b.ns - a.ns);
  const shares = named.map(({ name, ns }) => `${name} ${Math.round((100 * ns) / totalNs)}%`);
  return totalNs > 0 && named[0].ns < LEAST_ALONE * totalNs && `That is not the only cause: ${shares.join(', ')}.`;
}

function queuedFrames(losses: Loss[]): string | false {
  const queued = sumBy(losses, ({ frames, holdup }) =>
    holdup ? frames.filter((frame) => frame !== holdup.frame).length : 0,
  );
  const whom = losses.length === 1 ? 'it' : 'them';
  return queued > 0 && `${counted(queued, 'more frame')} only queued behind ${whom}, which counts in the time lost.`;
}

function longestStall(losses: Loss[]): string | false {
  const stall = losses
    .flatMap(({ stalls }) => stalls)
    .reduce<JudgedStall | undefined>((most, each) => (each.elapsed > (most?.elapsed ?? 0) ? each : most), undefined);
  if (!stall || !['event-loop', 'unknown'].includes(losses[0].cause)) return false;
  const doing = STALLED_BY[stall.cause];
  return `The loop's longest stall was ${formatTime(stall.elapsed)}${doing ? `, while its thread ${doing}` : ''}.`;
}

function whatToTry([{ cause, bigger, call }]: Loss[], hasBusyThreads: boolean, { samples }: Evidence): string {
  if (bigger) return 'Try smaller inputs, or allow for large ones.';
  if (cause === 'wait') return 'Try wrapping what happens before that step, and adding it to the journey.';
  if (cause === 'cpu') return samples.isEmpty ? ADVICE.cpu : 'No one function stands out in the samples.';
  if (cause === 'sleep' && hasBusyThreads) return 'It probably waited for them, so try a profile of those threads.';
  if (cause !== 'unknown') return ADVICE[cause];
  if (call.scope.kind === 'range') return 'A range has no causes. Try declaring it with frames().';
  const { measured, unseen } = call.scope.causes;
  const reason = unseen.get('unknown') ?? unseen.get(call.isSpan ? 'awaited' : 'sleep');
  if (measured.size === 0 && !reason)
    return 'This recording has no causes. Try wrapping the work in a frame scope, and running framescope record.';
  return reason ? `That is because ${reason}.` : ADVICE.unknown;
}

/** The losses have one subject and one code. */
export function lossFinding(group: Loss[], evidence: Evidence): Finding {
  const all = group.toSorted((a, b) => b.lostNs - a.lostNs);
  // A backlog follows from a stall, so it is told after the frames that the stall hit, if there are any.
  const hit = all.filter(({ isBacklog }) => !isBacklog);
  const losses = hit.length > 0 ? hit : all;
  const piledUp = all.length - losses.length;
  const [worst] = losses;
  const { subject } = worst;
  const lostNs = Math.round(sumBy(all, (loss) => loss.lostNs));
  const culprits = losses.map(({ holdup, frames }) => holdup?.frame ?? frames[0]);
  const isWaiting = !worst.bigger && (worst.cause === 'sleep' || worst.cause === 'awaited');
  const busy = isWaiting ? evidence.others.busyDuring(losses.slice(0, SAMPLED_CALLS).map(({ call }) => call)) : [];
  const blame = blameLosses(losses, evidence);
  // A function's name is the advice, unless the cure lies elsewhere.
  const needsAdvice = !blame?.function || worst.cause === 'event-loop';
  const who = subject.isPartial
    ? `At least ${formatCount(losses.length)}`
    : subject.slowFrames === 1 && worst.frames[0] === culprits[0]
      ? 'It'
      : formatCount(losses.length);
  return {
    code: codeOf(worst),
    scope: subject.name,
    message: sentences(
      howMany(subject),
      `${who} ${whatHappened(losses, evidence)} (${formatTime(lostNs)} lost in all; ${listFrames(culprits)}).`,
      blame?.sentence,
      worstFrame(worst, evidence),
      otherCauses(losses, evidence),
      queuedFrames(losses),
      piledUp > 0 && `${counted(piledUp, 'more frame')} piled up behind the loop, and then queued.`,
      busy.length > 0 && `Meanwhile ${describeBusy(busy)} of the time.`,
      longestStall(all),
      needsAdvice && whatToTry(losses, busy.length > 0, evidence),
    ),
    frames: [...new Set([...culprits, ...all.flatMap(({ frames }) => frames)])],
    lostNs,
    function: blame?.function,
    caller: blame?.caller,
  };
}
