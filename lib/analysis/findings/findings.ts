// The few sentences with which a report opens: most time lost first, and no time lost twice.
import { groupBy, sumBy } from '../../base/collections.js';
import { formatCount, formatTime } from '../../base/numbers.js';
import { counted } from '../../base/words.js';
import type { Cause } from '../../protocol/causes.js';
import { type ThreadData, threadTitle } from '../../recording/model.js';
import { partOf } from '../paths/call.js';
import { type JudgedStall, STALL_NS } from '../paths/stalls.js';
import type { ExplainedJourney } from '../paths/journeys/journey.js';
import type { LatestStarts } from '../scopes/open-calls.js';
import { blameLoop, blameStalls } from './blame.js';
import { failedFindings } from './failed.js';
import { codeOf, type Finding, lossFinding, nameOfThread } from './loss-finding.js';
import type { Evidence, Loss } from './losses.js';
import { findLosses } from './lost-once.js';
import { neverEndedFindings } from './never-ended.js';
import type { OneThreadCodecs } from './one-thread.js';
import { ADVICE, didOf, listFrames, sentences, STALLED_BY } from './wording.js';

const MOST_FINDINGS = 5;
const MOST_FRAMES = 1000;
// Without a budget, losses matter if one frame lost 25 ms, or all together 50 ms and 2% of their scope's time.
const NOTABLE = { oneNs: 25e6, allNs: 50e6, share: 0.02 };
// What holds frames up without being their work. It is a finding if it takes a third of even the ordinary ones.
const HINDRANCES: Cause[] = ['gc', 'run-queue', 'throttled', 'event-loop', 'thread-pool'];
const STEADY = { share: 1 / 3, leastNs: 100e6, leastNsEach: 1e6 };
// A worker's job is one long stretch. With this many stalls, only one of twice their median stands out.
const ROUTINE_STALLS = 5;

function isNotable(losses: Loss[], { scopes, journeys }: Evidence): boolean {
  const [{ subject, call, holdup }] = losses;
  if (subject.hasBudget || losses.some(({ lostNs }) => lostNs >= NOTABLE.oneNs)) return true;
  const times = holdup
    ? journeys.find(({ report }) => report.name === subject.name)?.report.latency
    : scopes.get(call.scope)?.metrics.elapsed;
  return sumBy(losses, ({ lostNs }) => lostNs) >= Math.max(NOTABLE.allNs, NOTABLE.share * (times?.total ?? 0));
}

/** Where all frames suffer alike, none stands out. Scopes may enclose one another, so a cause is told of only once. */
function steadyFinding(cause: Cause, evidence: Evidence): Finding[] {
  const { scopes, recording } = evidence;
  const hindered = [...scopes.values()].flatMap(({ explained }) => {
    const { late, ordinary, ordinaryNs, ordinaryCalls, all } = explained;
    const [eachNs, lostNs] = [partOf(ordinary, cause), partOf(all.parts, cause)];
    const isSteady =
      eachNs >= Math.max(STEADY.leastNsEach, STEADY.share * ordinaryNs) && eachNs * ordinaryCalls >= STEADY.leastNs;
    return isSteady && !late ? [{ explained, lostNs }] : [];
  });
  return hindered
    .sort((a, b) => b.lostNs - a.lostNs)
    .slice(0, 1)
    .map(({ explained, lostNs }) => {
      const { scope, all, slow, ordinary } = explained;
      const frames = slow.filter((call) => explained.causeOf(call) === cause).map(({ frame }) => frame);
      const limits = recording.threads.find((thread) => Object.keys(thread.limits ?? {}).length > 0)?.limits;
      const share = `${scope.causes.inferred.has(cause) ? 'about ' : ''}${Math.round((100 * lostNs) / sumBy(all.parts, (ns) => ns))}%`;
      const blame = cause === 'event-loop' ? blameLoop(scope, evidence) : undefined;
      const message = sentences(
        `The ${counted(all.calls, 'frame')} of ${scope.name} ${didOf(cause, limits)} for ${share} of their time (${formatTime(lostNs)} lost in all). An ordinary one lost ${formatTime(partOf(ordinary, cause))} that way.`,
        blame?.sentence,
        ADVICE[cause],
      );
      return {
        code: cause,
        scope: scope.name,
        message,
        frames,
        lostNs,
        function: blame?.function,
        caller: blame?.caller,
      };
    });
}

/** The stalls' threads have one title. A thread that each run has again counts as one. */
function whoWasBlocked(stalls: JudgedStall[], threads: ThreadData[], doing: string | undefined): string {
  const times = (count: number): string => (count === 1 ? 'once' : counted(count, 'time'));
  const counts = [...groupBy(stalls, ({ thread }) => thread).values()].map(({ length }) => length);
  const isAlone = [...groupBy(stalls, ({ run }) => run).values()].every((ofRun) =>
    ofRun.every(({ thread }) => thread === ofRun[0].thread),
  );
  const first = threads[stalls[0].thread];
  if (isAlone) {
    const runs = counts.length > 1 ? ` in ${counted(counts.length, 'run')}` : '';
    return `The event loop of ${nameOfThread(first)} was blocked ${times(stalls.length)}${runs}${doing ? `, while it ${doing}` : ''}`;
  }
  const title = threadTitle(first);
  const who =
    !first.named && title.endsWith(' thread')
      ? counted(counts.length, title)
      : `${counted(counts.length, 'thread')} called ${title}`;
  const isEven = counts.every((count) => count === counts[0]);
  return `The event loops of ${who} were blocked ${isEven ? `${times(counts[0])} each` : `${times(stalls.length)} between them`}${doing ? `, while each ${doing}` : ''}`;
}

function stallFindings(
  unexplained: JudgedStall[],
  all: JudgedStall[],
  { recording: { threads }, samples }: Evidence,
): Finding[] {
  const usualNs = new Map(
    [...groupBy(all, ({ thread }) => thread)]
      .filter(([thread, own]) => threads[thread].tid !== threads[thread].pid && own.length >= ROUTINE_STALLS)
      .map(([thread, own]) => [thread, own[own.length >> 1].elapsed]),
  );
  const lostNsOf = ({ elapsed, inFramesNs }: JudgedStall): number => elapsed - inFramesNs;
  const notable = unexplained.filter(
    (stall) =>
      stall.keptWaiting &&
      !stall.atStartup &&
      lostNsOf(stall) >= Math.max(STALL_NS, 2 * (usualNs.get(stall.thread) ?? 0)),
  );
  return [...groupBy(notable, ({ thread, cause }) => `${cause} ${threadTitle(threads[thread])}`).values()].map(
    (stalls) => {
      const [{ cause, start, elapsed }] = stalls;
      const lostNs = sumBy(stalls, lostNsOf);
      const blame = cause === 'cpu' || cause === 'sleep' ? blameStalls(stalls, samples, true) : undefined;
      const message = sentences(
        `${whoWasBlocked(stalls, threads, STALLED_BY[cause])} (${formatTime(lostNs)} lost in all).`,
        blame?.sentence,
        `${stalls.length === 1 ? 'That' : 'The longest'} stall took ${formatTime(elapsed)}, ${formatTime(start)} into the run. Any timer or request that came meanwhile had to wait.`,
        ADVICE[cause === 'cpu' || cause === 'sleep' ? 'event-loop' : cause],
      );
      return {
        code: 'stall',
        scope: null,
        message,
        frames: [],
        lostNs,
        function: blame?.function,
        caller: blame?.caller,
      };
    },
  );
}

function journeyFindings({ report, scopes, growth, incomplete }: ExplainedJourney, losses: Loss[]): Finding[] {
  const findings: Finding[] = [];
  if (growth) {
    const { fromNs, toNs, step, frames } = growth;
    // Its steps' slow calls have findings of their own.
    const lostNs = Math.max(
      0,
      growth.lostNs - sumBy(losses, (loss) => (scopes.includes(loss.call.scope) ? loss.lostNs : 0)),
    );
    const message = sentences(
      `The latency of ${report.name} keeps growing, from ${formatTime(fromNs)} to ${formatTime(toNs)} over ${counted(report.frames, 'frame')} (${formatTime(lostNs)} lost in all).`,
      report.late && `${formatCount(report.late.calls)} were late.`,
      `Frames pile up at ${step}, which does not keep up. Try making it faster, running more of it at once, or dropping frames.`,
    );
    findings.push({ code: 'growing-latency', scope: report.name, message, frames, lostNs });
  }
  const lost = incomplete.filter(({ isLost }) => isLost);
  if (lost.length > 0) {
    const [[step, stuck]] = [...groupBy(lost, (frame) => frame.step)].sort(([, a], [, b]) => b.length - a.length);
    const frames = lost.map(({ frame }) => frame);
    const message = `${formatCount(lost.length)} of ${counted(report.frames + report.incomplete, 'frame')} entered ${report.name} and never left (${listFrames(frames)}). ${formatCount(stuck.length)} got no further than ${scopes[step].name}. Look for a drop or an error after it, or for an id that changes.`;
    findings.push({ code: 'incomplete', scope: report.name, message, frames, lostNs: null });
  }
  return findings;
}

// A frame that never ended or never left is later than any other. What more threads would save is unknown, so that comes last.
const rankOf = ({ code, lostNs }: Finding): number =>
  code === 'never-ended' ? Number.MAX_VALUE : (lostNs ?? (code === 'incomplete' ? Number.MAX_SAFE_INTEGER : 0));

export function makeFindings(
  evidence: Evidence,
  stalls: JudgedStall[],
  codecs: OneThreadCodecs,
  latest: LatestStarts,
): Finding[] {
  const { journeys } = evidence;
  const keyOf = (loss: Loss): string =>
    JSON.stringify([
      loss.subject.name,
      codeOf(loss),
      loss.call.scope.name,
      loss.bigger?.field,
      loss.pausedThread === undefined,
    ]);
  const groups = [...groupBy(findLosses(evidence), keyOf).values()].filter((losses) => isNotable(losses, evidence));
  const isAlike = ({ scope, code }: Finding, [{ call, cause }]: Loss[]): boolean =>
    scope === call.scope.name && code === cause;
  // A steady hindrance has the time of the slow calls too. Where those made a journey late, that is told in its place.
  const steady = HINDRANCES.flatMap((cause) => steadyFinding(cause, evidence)).filter(
    (finding) => !groups.some((losses) => losses[0].subject.hasBudget && isAlike(finding, losses)),
  );
  const explained = new Set(groups.flat().flatMap((loss) => loss.stalls));
  const isTold = (stall: JudgedStall): boolean =>
    explained.has(stall) ||
    steady.some(
      ({ code, scope }) =>
        (code === stall.cause || code === 'event-loop') && [...stall.scopes].some(({ name }) => name === scope),
    );
  const told = groups.filter((losses) => !steady.some((finding) => isAlike(finding, losses)));
  return [
    ...steady,
    ...neverEndedFindings(evidence, latest),
    ...failedFindings(evidence),
    ...told.map((losses) => lossFinding(losses, evidence)),
    ...stallFindings(
      stalls.filter((stall) => !isTold(stall)),
      stalls,
      evidence,
    ),
    ...journeys.flatMap((journey) => journeyFindings(journey, told.flat())),
    ...codecs.findings(evidence),
  ]
    .sort((a, b) => rankOf(b) - rankOf(a))
    .slice(0, MOST_FINDINGS)
    .map((finding) => ({
      ...finding,
      frames: finding.frames.slice(0, MOST_FRAMES),
      lostNs: finding.lostNs === null ? null : Math.round(finding.lostNs),
    }));
}
