// Event loops that were blocked, where no slow frame accounts for the time.
import { groupBy, sumBy } from '../../base/collections.js';
import { formatTime } from '../../base/numbers.js';
import { counted } from '../../base/words.js';
import { STALL_NS } from '../../protocol/causes.js';
import { countRuns } from '../../recording/tables.js';
import { type ThreadData, threadTitle } from '../../recording/thread-data.js';
import type { JudgedStall } from '../paths/stalls.js';
import { blameStalls } from './blame.js';
import type { Rule } from './finding.js';
import { ROUTINE_STALLS } from './thresholds.js';
import { ADVICE, lostWords, nameOfThread, STALLED_BY } from './wording.js';

/** Says which threads were blocked and how often. They share a title, and the same thread in each run counts as one. */
function whoWasBlocked(alike: JudgedStall[], threads: ThreadData[], doing: string | undefined): string {
  const times = (count: number): string => (count === 1 ? 'once' : counted(count, 'time'));
  const counts = [...groupBy(alike, ({ thread }) => thread).values()].map(({ length }) => length);
  const first = threads[alike[0].thread];
  if (counts.length === countRuns(alike)) {
    const runs = counts.length > 1 ? ` in ${counted(counts.length, 'run')}` : '';
    return `The event loop of ${nameOfThread(first)} was blocked ${times(alike.length)}${runs}${doing ? `, while it ${doing}` : ''}`;
  }
  const title = threadTitle(first);
  const isKind = !first.named && title.endsWith(' thread');
  const who = isKind ? counted(counts.length, title) : `${counted(counts.length, 'thread')} called ${title}`;
  const isEven = counts.every((count) => count === counts[0]);
  return `The event loops of ${who} were blocked ${isEven ? `${times(counts[0])} each` : `${times(alike.length)} between them`}${doing ? `, while each ${doing}` : ''}`;
}

const lostNsOf = ({ elapsed, inFramesNs }: JudgedStall): number => elapsed - inFramesNs;

export const stalls: Rule = (facts) => {
  const {
    recording: { threads },
    samples,
    lost,
    stalls: all,
  } = facts;
  const isWorker = (thread: number): boolean => threads[thread].tid !== threads[thread].pid;
  const notable = lost.stalls.filter((stall) => {
    const routineNs = isWorker(stall.thread) ? all.usualNs(stall.thread, ROUTINE_STALLS.count) : 0;
    return (
      stall.keptWaiting && !stall.atStartup && lostNsOf(stall) >= Math.max(STALL_NS, ROUTINE_STALLS.ratio * routineNs)
    );
  });
  return [...groupBy(notable, ({ thread, cause }) => `${cause} ${threadTitle(threads[thread])}`).values()].map(
    (alike) => {
      const [[{ cause, start, elapsed }], lostNs] = [alike, sumBy(alike, lostNsOf)];
      const isOwnDoing = cause === 'cpu' || cause === 'sleep';
      const blame = isOwnDoing ? blameStalls(alike, samples, true) : undefined;
      return {
        ...blame,
        code: 'stall',
        scope: null,
        headline: `${whoWasBlocked(alike, threads, STALLED_BY[cause])} (${lostWords(lostNs, alike.length, facts)}).`,
        evidence: [
          blame?.sentence,
          `${alike.length === 1 ? 'That' : 'The longest'} stall took ${formatTime(elapsed)}, ${formatTime(start)} into the run.`,
          'Any timer or request that came in that time had to wait.',
        ],
        advice: ADVICE[isOwnDoing ? 'event-loop' : cause],
        during: alike,
        lostNs,
      };
    },
  );
};
