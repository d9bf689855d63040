// What limits a run. Each slice is judged by its utilisation and its queues, and the limit is the one that holds longest.
//
//   no core is left ──────────────────────────────────► cores
//   the main thread is busy ──────────────────────────► thread
//   jobs or tasks queue ──────────────────────────────► pool
//   some call is always open, and no more are begun ──► concurrency
//   another thread is busy, or several in turn ───────► thread
//   nothing is ───────────────────────────────────────► waiting, none or unknown: see slack.ts
import { groupBy, mostOf, sumBy } from '../../base/collections.js';
import type { ChildData } from '../../recording/model.js';
import { isRequests, isStream } from '../../recording/scope-data.js';
import { countRuns } from '../../recording/tables.js';
import { runsScript, type ThreadData } from '../../recording/thread-data.js';
import { LEAST_CALLS, LIMIT } from '../findings/thresholds.js';
import type { Queue } from './queues.js';
import { explainSlack, type Slack } from './slack.js';
import { areCoresFull, isThread, lengthOf, meanOver, type Slice, usedByChildren } from './slices.js';
import { queueStepsOf, type WholeRun } from './whole-run.js';

// The names of V8's helper threads. Until Node 22, they keep the name of the thread that started them.
const V8_THREADS = /^(node|MainThread|V8Worker)$/;

export type LimitKind = 'cores' | 'thread' | 'concurrency' | 'pool' | 'waiting' | 'none' | 'unknown';

/** What holds one slice up. */
export type SliceLimit =
  | { kind: 'cores' }
  /** Without a thread, the work never stops, and passes from one to another without filling the cores. */
  | { kind: 'thread'; thread?: ThreadData }
  /** Without a queue, the limit is in libuv's jobs in general. */
  | { kind: 'concurrency' | 'pool'; queue?: Queue };

export type FoundLimit = (SliceLimit | Slack) & {
  /** `slices` are those in which the limit holds, and `judged` all that were judged. */
  slices: Slice[];
  judged: Slice[];
  isServer: boolean;
};

/** Whether only V8's helpers fill the cores beside a busy main thread. They work for it, so it is still the limit. */
function hasOnlyHelpers({ main, mainThread, cores, users, load }: Slice): boolean {
  const isHelper = (user: ThreadData | ChildData): boolean =>
    isThread(user) && user.pid === mainThread?.pid && !runsScript(user) && V8_THREADS.test(user.name);
  const helpers = sumBy(users, ([user, used]) => (isHelper(user) ? used : 0));
  return (
    main >= LIMIT.busy &&
    (load.poolBusy ?? 0) < LIMIT.mostly &&
    cores.used - helpers < LIMIT.busy * cores.available &&
    cores.available >= 1 + LIMIT.mostly
  );
}

class SliceJudge {
  readonly requests: Queue[];
  readonly #streams: Queue[];
  /** The queues in which the program could run more calls at once. */
  readonly #jobs: Queue[];
  readonly #tasks: Queue[];
  /** Judged over the whole run, since one slice has too few looks at the children. */
  readonly #areChildrenBusy: boolean;

  constructor(whole: WholeRun) {
    const { all } = whole.queues;
    const withChildren = whole.slices.filter((slice) => usedByChildren(slice) >= LIMIT.mostly);
    this.#areChildrenBusy = meanOver(withChildren, ({ load }) => load.childrenBusy) >= LIMIT.busyInChild;
    const requests = all.filter(({ scope }) => scope && isRequests(scope));
    // A program whose own frames follow one another without a pause is a batch, even if it has a server to help it.
    const shareOf = ({ open }: Queue): number => meanOver(whole.slices, open.share);
    const drivesItself = (queue: Queue): boolean =>
      queue.scope !== undefined &&
      queue.scope.declared?.madeBy !== 'library' &&
      queue.isClosedLoop &&
      shareOf(queue) > Math.max(LIMIT.phaseShare, ...requests.map(shareOf));
    this.requests = all.some(drivesItself) ? [] : requests;
    this.#streams = all.filter(({ scope }) => scope && isStream(scope));
    const others = all.filter(
      (queue) => queue.of !== 'fetches' && !requests.includes(queue) && !this.#streams.includes(queue),
    );
    this.#jobs = others.filter(({ calls, pieces }) => calls >= LEAST_CALLS && pieces >= LIMIT.leastPieces);
    this.#tasks = [...this.requests, ...others].filter((queue) =>
      queueStepsOf(whole, queue).some(({ kind }) => kind === 'task' || kind === 'start'),
    );
  }

  limitIn(slice: Slice): SliceLimit | undefined {
    if (areCoresFull(slice) && !hasOnlyHelpers(slice)) return { kind: 'cores' };
    const { users, load } = slice;
    const threads = [...users.keys()].filter(isThread);
    const busiestOf = (among: ThreadData[], least: number): ThreadData | undefined =>
      mostOf(among, (thread) => users.get(thread) ?? 0, least);
    if (slice.main >= LIMIT.busy) return { kind: 'thread', thread: slice.mainThread };
    if ((load.poolBacklog ?? 0) >= LIMIT.mostly) return { kind: 'pool' };
    const tasks = mostOf(this.#tasks, ({ waiting }) => waiting.share(slice), LIMIT.mostly);
    if (tasks) return { kind: 'pool', queue: tasks };
    const jobs = mostOf(this.#jobs, ({ open }) => open.share(slice), Number.MIN_VALUE);
    // A server has as many under way as its clients ask for.
    const isAskedFor = this.requests.some(({ open }) => open.share(slice) >= LIMIT.mostly);
    if (jobs && !isAskedFor && this.#runsTooFew(slice, jobs)) return { kind: 'concurrency', queue: jobs };
    const thread =
      busiestOf(threads, LIMIT.busy) ??
      busiestOf(
        threads.filter(({ inChild }) => inChild),
        LIMIT.busyInChild,
      );
    const { poolBusy = 0, jobsRunning = 0 } = load;
    const isInTurn = jobsRunning < LIMIT.oneAtOnce * poolBusy && this.#isAlwaysAtWork(slice, poolBusy);
    if (thread) return { kind: 'thread', thread };
    if (this.#areChildrenBusy && usedByChildren(slice) >= LIMIT.busyInChild) return { kind: 'thread' };
    if (this.requests.length > 0) return undefined;
    const stream = mostOf(this.#streams, ({ open }) => open.share(slice), Number.MIN_VALUE);
    if (!stream) return isInTurn ? { kind: 'concurrency' } : undefined;
    return this.#isAlwaysAtWork(slice, Math.max(poolBusy, stream.open.share(slice))) && slice.cores.used >= LIMIT.busy
      ? { kind: 'thread' }
      : undefined;
  }

  /** Whether jobs or the main thread compute all the time. `share` is the share of the slice in which a job ran. */
  #isAlwaysAtWork({ main, cores, load }: Slice, share: number): boolean {
    return share + main + (load.poolUntimed ?? 0) >= LIMIT.busy && cores.used - main >= LIMIT.mostly * share;
  }

  #runsTooFew(slice: Slice, { open, isClosedLoop }: Queue): boolean {
    const share = Math.max(
      open.share(slice),
      this.requests.length + this.#streams.length > 0 ? 0 : (slice.load.poolBusy ?? 0),
    );
    return (
      this.#isAlwaysAtWork(slice, share) && (isClosedLoop || open.mean(slice) < LIMIT.oneAtOnce * open.share(slice))
    );
  }
}

const timeIn = (slices: Slice[]): number => sumBy(slices, lengthOf);

/** Of the limits of one kind, the thread or the queue that holds longest. */
function chiefOf(held: [Slice, SliceLimit | undefined][]): SliceLimit | undefined {
  const alike = groupBy(
    held,
    ([, limit]) => limit && ('queue' in limit ? limit.queue : 'thread' in limit && limit.thread),
  );
  return mostOf(alike.values(), (each) => timeIn(each.map(([slice]) => slice)), 0)?.[0][1];
}

export function findLimit(whole: WholeRun): FoundLimit {
  const judge = new SliceJudge(whole);
  const isServer = judge.requests.length > 0;
  const hasRequests = (slice: Slice): boolean => judge.requests.some(({ open }) => open.share(slice) > 0);
  const served = new Set<number>();
  const all = whole.slices.flatMap((slice): [Slice, SliceLimit | undefined][] => {
    const [limit, isStartup] = [judge.limitIn(slice), isServer && !served.has(slice.run)];
    if (hasRequests(slice)) served.add(slice.run);
    const isIdle = isServer && !limit && judge.requests.every(({ open }) => open.share(slice) < LIMIT.mostly);
    return isStartup || isIdle ? [] : [[slice, limit]];
  });
  const judged = all.map(([slice]) => slice);
  const byKind = groupBy(all, ([, limit]) => limit?.kind);
  const longest = mostOf(byKind.values(), (held) => timeIn(held.map(([slice]) => slice)), 0) ?? [];
  const [slices, limit] = [longest.map(([slice]) => slice), chiefOf(longest)];
  // A run this short would only show Node's own start.
  if (timeIn(whole.slices) < LIMIT.leastRunNs * countRuns(whole.slices))
    return { kind: 'unknown', slices: judged, judged, isServer };
  // One large request makes no overload.
  const isBrief = isServer && timeIn(slices) < LIMIT.leastBusyNs * served.size;
  if (isBrief || whole.keepsTime)
    return { kind: 'none', paces: isServer ? 'clients' : 'clock', slices: judged, judged, isServer };
  return { ...(limit ?? explainSlack(whole, slices, isServer)), slices, judged, isServer };
}
