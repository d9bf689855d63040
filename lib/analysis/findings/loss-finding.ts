// The finding for the losses that one scope or journey had to one cause.

import { sumBy } from '../../base/collections.js';
import { formatCount, formatTime } from '../../base/numbers.js';
import { statsOf } from '../../base/stats.js';
import { counted } from '../../base/words.js';
import { type Cause, whyInferred } from '../../protocol/causes.js';
import { type Recording, type ThreadData, threadTitle } from '../../recording/model.js';
import { scopeTitle } from '../call-rows.js';
import { partOf } from '../causes/call.js';
import { describeBusy } from '../causes/other-threads.js';
import type { JudgedStall } from '../causes/stalls.js';
import type { Evidence, Loss, Subject } from './losses.js';
import { ADVICE, didOf, listFrames, sentences, STALLED_BY } from './wording.js';

// The threads that ran are looked up for this many calls.
const SAMPLED_CALLS = 50;

export interface Finding {
  /** A cause, or else `bigger`, `wait`, `stall`, `growing-latency` or `incomplete`. */
  code: Cause | 'bigger' | 'wait' | 'stall' | 'growing-latency' | 'incomplete';
  /** The scope or journey. Null for a stall that hit no frame. */
  scope: string | null;
  message: string;
  /** Worst first, and at most 1,000. */
  frames: (number | string)[];
  /** Summed over its frames, each against an ordinary one. */
  lostNs: number;
}

export const codeOf = ({ cause, bigger }: Loss): Finding['code'] => (bigger ? 'bigger' : cause);

function howMany({ name, frames, slowFrames, hasBudget, isPartial }: Subject): string {
  const count = `${isPartial && !hasBudget ? 'Over ' : ''}${formatCount(slowFrames)} of ${counted(frames, 'frame')}`;
  return `${count} of ${name} ${slowFrames === 1 ? 'was' : 'were'} ${hasBudget ? 'late' : 'slow'}.`;
}

function whatHappened(losses: Loss[], { threads }: Recording): string {
  const [{ cause, call, bigger, pausedThread, subject }] = losses;
  if (cause === 'wait') return `waited before ${call.scope.name}`;
  const where = scopeTitle(call.scope) === subject.name ? '' : ` in ${call.scope.name}`;
  if (bigger) {
    const ratio = statsOf(Float64Array.from(losses, (loss) => loss.bigger?.ratio ?? NaN))?.p50 ?? NaN;
    return `${losses.length === 1 ? 'was' : 'were'} simply bigger${where}, with ${formatCount(ratio)}× the usual ${bigger.field}`;
  }
  const whose = pausedThread === undefined ? '' : ` of ${nameOfThread(threads[pausedThread])}`;
  return didOf(cause, threads[call.thread].limits) + whose + where;
}

export function nameOfThread(thread: ThreadData): string {
  const title = threadTitle(thread);
  return thread.named ? title : title === 'main thread' ? 'the main thread' : `the ${title} ${thread.tid}`;
}

function worstFrame({ call, holdup, cause, pausedThread, subject }: Loss, { scopes }: Evidence): string {
  if (holdup) {
    const { frame, latency, stepNs, waited, step } = holdup;
    return `Frame ${frame}: ${formatTime(latency)}, of which ${formatTime(stepNs)} ${waited ? 'before' : 'in'} ${step}.`;
  }
  const explained = scopes.get(call.scope)?.explained;
  const usual = explained?.ordinaryCalls ? `, against ${formatTime(explained.ordinaryNs)} as a rule` : '';
  const partNs = cause === 'wait' || pausedThread !== undefined ? 0 : partOf(call.parts, cause);
  const isInferred = cause !== 'wait' && whyInferred(cause, call.isSpan) !== undefined;
  const part =
    partNs > 0 && partNs < 0.95 * call.elapsed
      ? `, and ${isInferred ? 'about ' : ''}${formatTime(partNs)} of it went to that`
      : '';
  const which = scopeTitle(call.scope) === subject.name ? 'Frame' : 'There, frame';
  return `${which} ${call.frame} took ${formatTime(call.elapsed)}${usual}${part}.`;
}

function queuedFrames(losses: Loss[]): string | false {
  const queued = sumBy(losses, ({ frames, holdup }) =>
    holdup ? frames.filter((frame) => frame !== holdup.frame).length : 0,
  );
  return queued > 0 && `${counted(queued, 'more frame')} only queued behind ${losses.length === 1 ? 'it' : 'them'}.`;
}

function longestStall(losses: Loss[]): string | false {
  const stall = losses
    .flatMap(({ stalls }) => stalls)
    .reduce<JudgedStall | undefined>((most, each) => (each.elapsed > (most?.elapsed ?? 0) ? each : most), undefined);
  if (!stall || losses[0].cause !== 'event-loop') return false;
  const doing = STALLED_BY[stall.cause];
  return `The loop's longest stall was ${formatTime(stall.elapsed)}${doing ? `, while its thread ${doing}` : ''}.`;
}

function whatToTry([{ cause, bigger, call }]: Loss[], hasBusyThreads: boolean): string {
  if (bigger) return 'They are no slower for their size. Try smaller inputs, or allow for them.';
  if (cause === 'wait') return 'Try wrapping what happens before that step, and adding it to the journey.';
  if (cause === 'sleep' && hasBusyThreads) return 'It probably waited for them, so try a profile of those threads.';
  if (cause !== 'unknown') return ADVICE[cause];
  const { measured, unseen } = call.scope.causes;
  const reason = unseen.get('unknown') ?? unseen.get(call.isSpan ? 'awaited' : 'sleep');
  if (measured.size === 0 && !reason)
    return 'This recording has no causes. Try wrapping the work in a frame scope, and `framescope record`.';
  return reason ? `That is because ${reason}.` : ADVICE.unknown;
}

/** The losses have one subject and one code. */
export function lossFinding(group: Loss[], evidence: Evidence): Finding {
  const losses = group.toSorted((a, b) => b.lostNs - a.lostNs);
  const [worst] = losses;
  const { subject } = worst;
  const lostNs = Math.round(sumBy(losses, (loss) => loss.lostNs));
  const culprits = losses.map(({ holdup, frames }) => holdup?.frame ?? frames[0]);
  const isWaiting = !worst.bigger && (worst.cause === 'sleep' || worst.cause === 'awaited');
  const busy = isWaiting ? evidence.others.busyDuring(losses.slice(0, SAMPLED_CALLS).map(({ call }) => call)) : [];
  const who = subject.isPartial
    ? `At least ${formatCount(losses.length)}`
    : subject.slowFrames === 1 && !worst.holdup
      ? 'It'
      : formatCount(losses.length);
  return {
    code: codeOf(worst),
    scope: subject.name,
    message: sentences(
      howMany(subject),
      `${who} ${whatHappened(losses, evidence.recording)} (${formatTime(lostNs)} lost in all; ${listFrames(culprits)}).`,
      worstFrame(worst, evidence),
      queuedFrames(losses),
      busy.length > 0 && `Meanwhile ${describeBusy(busy)} of the time.`,
      longestStall(losses),
      whatToTry(losses, busy.length > 0),
    ),
    frames: [...new Set([...culprits, ...losses.flatMap(({ frames }) => frames)])],
    lostNs,
  };
}
