// The frames of one scope or journey that were slow for one reason.
import { sumBy } from '../../base/collections.js';
import { formatCount, formatTime } from '../../base/numbers.js';
import { medianOf } from '../../base/stats.js';
import { counted } from '../../base/words.js';
import { CAUSES } from '../../protocol/causes.js';
import { labelWords } from '../../protocol/labels.js';
import { partOf, sumParts, totalOfParts } from '../../protocol/parts.js';
import { isRequests, scopeTitle } from '../../recording/scope-data.js';
import { isEstimate } from '../paths/call.js';
import type { Evidence, Loss, Subject } from '../paths/losses.js';
import { wereCoresFull } from '../whole-run/slices.js';
import { blameLosses } from './blame.js';
import type { Draft, Rule } from './finding.js';
import { CAUSE_SHARE } from './thresholds.js';
import {
  ADVICE,
  didOf,
  listCalls,
  listFrames,
  lostWords,
  nameOf,
  nameOfThread,
  queueAdvice,
  queuedFor,
  STALLED_BY,
  titleOf,
  waitOf,
} from './wording.js';

function howMany({ counted: all, slowFrames, hasBudget, isPartial }: Subject): string {
  const count = `${isPartial && !hasBudget ? 'Over ' : ''}${formatCount(slowFrames)} of ${all}`;
  return `${count} ${slowFrames === 1 ? 'was' : 'were'} ${hasBudget ? 'late' : 'slow'}.`;
}

/** What a call awaited. Work that a worker did for it counts as a wait for that worker. */
function awaitedBy({ cause, step }: Loss): ReturnType<typeof waitOf> {
  const task = step?.within.findLast(({ kind }) => kind === 'task');
  return cause === 'awaited' && step ? (waitOf(step.step) ?? (task && waitOf(task))) : undefined;
}

export function whatHappened(losses: Loss[], { recording: { threads }, scopes }: Evidence): string {
  const [{ cause, call, bigger, pausedThread, subject, step }] = losses;
  if (cause === 'wait') return `waited before ${call.scope.name}`;
  if (losses[0].isBacklog) return 'piled up behind a blocked event loop, and then queued';
  const isInStep = step && cause !== 'event-loop' && losses.every((loss) => loss.step?.route === step.route);
  const nested = isInStep ? [...step.within, step.step].findLast(({ kind }) => kind === 'call')?.name : undefined;
  const where = (nested ?? scopeTitle(call.scope)) === subject.name ? '' : ` in ${nested ?? call.scope.name}`;
  if (bigger) {
    const ratio = medianOf(losses.map((loss) => loss.bigger?.ratio ?? NaN));
    return `${losses.length === 1 ? 'was' : 'were'} simply bigger${where}, with ${formatCount(ratio)}× the usual ${bigger.field}`;
  }
  const [isLonger, awaited] = [Boolean(scopes.get(call.scope)?.explained.ordinaryCalls), awaitedBy(losses[0])];
  if (awaited) return `waited ${isLonger ? 'longer ' : ''}for ${awaited.what}${where}`;
  const queued = cause === 'thread-pool' ? queuedFor(step?.step) : undefined;
  if (queued) return queued + where;
  const whose = pausedThread === undefined ? '' : ` of ${nameOfThread(threads[pausedThread])}`;
  return didOf(cause, threads[call.thread].limits, isLonger) + whose + where;
}

function worstFrame({ own, call, holdup, cause, subject, isBacklog }: Loss, { scopes }: Evidence): string {
  if (holdup) {
    const { frame, latency, stepNs, waited, step } = holdup;
    const title = titleOf({ ...holdup.call, frame }).replace(/,$/, '');
    return `Frame ${title}: ${formatTime(latency)}, of which ${formatTime(stepNs)} ${waited ? 'before' : 'in'} ${step}.`;
  }
  const explained = scopes.get(call.scope)?.explained;
  const when =
    (explained?.late?.share ?? 0) > 0.5
      ? 'when on time'
      : `in ordinary ${call.scope.declared?.meaning?.noun ?? 'frame'}s`;
  const usual = explained?.ordinaryCalls
    ? `, against a mean of ${formatTime(explained.ordinaryNsFor(call))} ${when}`
    : '';
  const partNs = cause === 'wait' || isBacklog ? 0 : partOf(call.parts, cause);
  const about = cause !== 'wait' && isEstimate(call.scope, cause, call.isSpan) ? 'about ' : '';
  const part = partNs > 0 && partNs < 0.95 * call.elapsed ? ` (${cause}: ${about}${formatTime(partNs)})` : '';
  const took = `took ${formatTime(call.elapsed)}${part}${usual}.`;
  // The headline has listed the slowest first.
  if (scopeTitle(call.scope) === subject.name)
    return nameOf(call) ? `The slowest ${took}` : `Frame ${titleOf(call)} ${took}`;
  const whole = nameOf(own) ? `The slowest took ${formatTime(own.elapsed)}. ` : '';
  return `${whole}There, ${nameOf(call) ?? `frame ${titleOf(call)}`} ${took}`;
}

function worstStep({ cause, step }: Loss): string | false {
  const { kind, name, labels = {}, behindName } = step?.step ?? {};
  if (cause === 'thread-pool' && behindName) return `Its ${name} job queued behind a ${behindName} job.`;
  // A path that is all masked says nothing.
  return (
    cause === 'awaited' &&
    kind === 'request' &&
    /[^/*]/.test(labelWords(labels)) &&
    `Its request was for ${labelWords(labels)}.`
  );
}

/** A call's cause is only the largest part of its excess. */
function otherCauses(losses: Loss[], { scopes }: Evidence): string | false {
  const [{ cause, bigger, call, isBacklog }] = losses;
  const explained = scopes.get(call.scope)?.explained;
  if (!explained || cause === 'wait' || bigger || isBacklog) return false;
  const parts = sumParts(losses.map((loss) => explained.excessOf(loss.call))).map((ns) => Math.max(0, ns));
  const shares = CAUSES.map((name) => ({ name, share: partOf(parts, name) / totalOfParts(parts) }));
  const named = shares.filter(({ share }) => share >= CAUSE_SHARE.named).sort((a, b) => b.share - a.share);
  const listed = named.map(({ name, share }) => `${name} ${Math.round(100 * share)}%`).join(', ');
  return named.length > 0 && named[0].share < CAUSE_SHARE.alone && `That is not the only cause: ${listed}.`;
}

/** A request that arrives while the loop is held is not yet a frame, so no figure shows its wait. */
const holdsUpOthers = ({ own, cause, stalls }: Loss): boolean =>
  (cause === 'cpu' || cause === 'sleep') && isRequests(own.scope) && stalls.some(({ thread }) => thread === own.thread);

function longestStall(losses: Loss[]): string | false {
  const stall = losses
    .flatMap(({ stalls }) => stalls)
    .sort((a, b) => b.elapsed - a.elapsed)
    .at(0);
  if (stall && holdsUpOthers(losses[0]))
    return `It held the event loop for up to ${formatTime(stall.elapsed)}, and no other request could begin.`;
  if (!stall || !['event-loop', 'unknown'].includes(losses[0].cause)) return false;
  const doing = STALLED_BY[stall.cause];
  return `The loop's longest stall was ${formatTime(stall.elapsed)}${doing ? `, while its thread ${doing}` : ''}.`;
}

function whatToTry(loss: Loss, { samples, slices }: Evidence): string {
  const { cause, bigger, call, step } = loss;
  if (bigger) return 'Try smaller inputs, or allow for large ones.';
  if (cause === 'wait') return 'Try wrapping what happens before that step, and adding it to the journey.';
  const code = samples.isEmpty ? ADVICE.cpu : 'No one function stands out in the samples.';
  if (cause === 'cpu' || awaitedBy(loss)) return awaitedBy(loss)?.advice ?? code;
  if (cause === 'thread-pool')
    return queueAdvice(step?.step, wereCoresFull(slices, call.run, [call.start, call.start + call.elapsed]));
  if (cause !== 'unknown') return ADVICE[cause];
  if (call.scope.kind === 'range') return 'A range has no causes. Try declaring it with frames().';
  if (call.scope.declared?.meaning?.isIncidental && !call.isSpan)
    return 'Its other calls had been short, so that one was only timed.';
  const { measured, unseen } = call.scope.causes;
  const reason = unseen.get('unknown') ?? unseen.get(call.isSpan ? 'awaited' : 'sleep');
  if (measured.size === 0 && !reason)
    return 'This recording has no causes. Try wrapping the work in a frame scope, and running framescope record.';
  return reason ? `That is because ${reason}.` : ADVICE.unknown;
}

function findingOf(all: Loss[], evidence: Evidence): Draft {
  // A backlog follows from a stall, so it is told after the frames that the stall hit, if there are any.
  const losses = all.some(({ isBacklog }) => !isBacklog) ? all.filter(({ isBacklog }) => !isBacklog) : all;
  const piledUp = all.flatMap((loss) => (loss.isBacklog && !losses[0].isBacklog ? loss.frames : []));
  const [worst] = losses;
  const { subject, cause, bigger } = worst;
  const [lostNs, queued] = [sumBy(all, (loss) => loss.lostNs), all.flatMap((loss) => loss.queued)];
  const culprits = losses.map(({ holdup, own }) => holdup?.trip ?? own);
  const blame = blameLosses(losses, evidence);
  const behind =
    queued.length > 0
      ? `, and ${formatCount(queued.length)} more only queued behind ${losses.length === 1 ? 'it' : 'them'}`
      : '';
  const count = `${subject.isPartial ? 'At least ' : ''}${formatCount(losses.length)}`;
  const who = !subject.isPartial && subject.slowFrames === 1 && worst.frames.length > 0 ? 'It' : count;
  return {
    ...blame,
    code: bigger ? 'bigger' : cause,
    scope: subject.name,
    headline: `${howMany(subject)} ${who} ${whatHappened(losses, evidence)}${behind} (${lostWords(lostNs, all.length + queued.length, evidence)}; ${worst.holdup ? listFrames(culprits.map(({ frame }) => frame)) : listCalls(losses.map(({ own }) => own))}).`,
    evidence: [
      blame?.sentence,
      worstFrame(worst, evidence),
      worstStep(worst),
      evidence.scopes.get(worst.call.scope)?.scenes?.isDelayed &&
        worst.isBlameless &&
        "The codec holds several pictures at once, so that time is not one picture's.",
      otherCauses(losses, evidence),
      piledUp.length > 0 && `${counted(piledUp.length, 'more frame')} piled up behind the loop, and then queued.`,
      longestStall(all),
    ],
    // A function's name is the advice, unless the cure lies elsewhere.
    advice: holdsUpOthers(worst)
      ? ADVICE['event-loop']
      : !blame?.function || cause === 'event-loop'
        ? whatToTry(worst, evidence)
        : undefined,
    calls: [...culprits, ...queued, ...piledUp],
    labels: { ...worst.call.labels, ...worst.own.labels },
    lostNs,
  };
}

export const slowFrames: Rule = (facts) =>
  facts.lost.groups
    .filter(([{ costly }]) => !costly)
    .map((losses) =>
      findingOf(
        losses.toSorted((a, b) => b.lostNs - a.lostNs),
        facts,
      ),
    );
