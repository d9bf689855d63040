// Which of a recording's threads count for the whole run.
import { groupBy } from '../../base/collections.js';
import { isExcerpt, type Recording, type ThreadData } from '../../recording/model.js';

export const isMainThread = ({ tid, pid, inChild }: ThreadData): boolean => tid === pid && !inChild;
export const runsScript = (thread: ThreadData): boolean => thread.isWatched === true || isMainThread(thread);

/** The threads of every run, each listed once. */
export function distinctThreads(recording: Recording): ThreadData[] {
  const { threads } = recording;
  const firstPass = new Map<number, number>();
  for (const { run, pass } of threads) firstPass.set(run, Math.min(pass, firstPass.get(run) ?? pass));
  // A child that turned out to be Node has recorded its threads itself.
  const recorded = new Set(threads.flatMap(({ run, pid, inChild }) => (inChild ? [] : `${run} ${pid}`)));
  const counted = threads.filter(({ run, pid, inChild }) => !inChild || !recorded.has(`${run} ${pid}`));
  // Two versions of framescope in one process each list its threads.
  const listed = groupBy(
    // A thread without time in a window may not have lived then.
    counted.filter(
      ({ run, pass, pid, cpuNs }) => pid !== null && pass === firstPass.get(run) && (!isExcerpt(recording) || cpuNs),
    ),
    ({ run, pid, tid }) => `${run} ${pid} ${tid}`,
  );
  return Array.from(listed.values(), (alike) => alike.find(({ named }) => named) ?? alike[0]);
}
