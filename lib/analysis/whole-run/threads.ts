// Which of a recording's threads count for the whole run.
import { groupBy } from '../../base/collections.js';
import { isExcerpt, type Recording } from '../../recording/model.js';
import type { ThreadData } from '../../recording/thread-data.js';
import { firstPassTest } from '../scopes/passes.js';

/** The threads of every run, each listed once. */
export function distinctThreads(recording: Recording): ThreadData[] {
  const { threads } = recording;
  const isFirstPass = firstPassTest(threads);
  // A child that turned out to be Node has recorded its threads itself.
  const recorded = new Set(threads.flatMap(({ run, pid, inChild }) => (inChild ? [] : `${run} ${pid}`)));
  const counted = threads.filter(({ run, pid, inChild }) => !inChild || !recorded.has(`${run} ${pid}`));
  // Two versions of framescope in one process each list its threads.
  const listed = groupBy(
    // A thread without time in a window may not have lived then.
    counted.filter((thread) => thread.pid !== null && isFirstPass(thread) && (!isExcerpt(recording) || thread.cpuNs)),
    ({ run, pid, tid }) => `${run} ${pid} ${tid}`,
  );
  return Array.from(listed.values(), (alike) => alike.find(({ named }) => named) ?? alike[0]);
}
