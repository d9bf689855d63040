// A run cut into short stretches, each with the cores that it used and those that it could have had.
import { groupBy, mostOf, sumBy } from '../../base/collections.js';
import type { Load } from '../../recording/load-history.js';
import type { ChildData, Life, Recording } from '../../recording/model.js';
import { isMainThread, type ThreadData } from '../../recording/thread-data.js';
import { LIMIT } from '../findings/thresholds.js';

const MOST_SLICES = 200;
// A capture looks at its load about this often. A child's times come a look late, so they need longer slices.
const LEAST_NS = { own: 250e6, withChildren: 550e6 };

export interface Cores {
  used: number;
  /** The cores that the run used, plus those that were left for it. */
  available: number;
  /** `allowed` is the number of cores in its affinity, and `machine` the number in the whole machine. */
  allowed: number;
  machine?: number;
  quota?: number;
  /** How many of the allowed cores other processes took. Absent where the system does not tell. */
  takenByOthers?: number;
}

export interface Slice {
  run: number;
  fromNs: number;
  untilNs: number;
  /** The cores that each thread or child used. A child stands for those of its threads that were not seen. */
  users: Map<ThreadData | ChildData, number>;
  cores: Cores;
  /** The busiest main thread, and the share of the time in which it ran. Those of short-lived children do not count. */
  mainThread: ThreadData | undefined;
  main: number;
  load: Load;
}

export const lengthOf = ({ fromNs, untilNs }: Pick<Slice, 'fromNs' | 'untilNs'>): number => untilNs - fromNs;
export const isThread = (user: ThreadData | ChildData): user is ThreadData => 'tid' in user;

export const usedByChildren = ({ users }: Slice): number =>
  sumBy(users, ([user, cores]) => (!isThread(user) || user.inChild ? cores : 0));

export const usedByWorkers = ({ users }: Slice): number =>
  sumBy(users, ([user, cores]) => (isThread(user) && user.isWatched && !isMainThread(user) ? cores : 0));

export function meanOver(slices: Slice[], valueOf: (slice: Slice) => number | undefined): number {
  return sumBy(slices, (slice) => lengthOf(slice) * (valueOf(slice) ?? 0)) / sumBy(slices, lengthOf);
}

/** A child's time may show a slice late, so what others took is worked out from the means. */
export function meanCores(slices: Slice[]): Cores {
  const meanOf = (figure: keyof Load): number | undefined => {
    const known = slices.filter(({ load }) => load[figure] !== undefined);
    return known.length > 0 ? meanOver(known, ({ load }) => load[figure]) : undefined;
  };
  const load = {
    cpus: meanOf('cpus'),
    idle: meanOf('idle'),
    throttled: meanOf('throttled'),
    machineCpus: meanOf('machineCpus'),
  };
  return coresOf(meanOver(slices, ({ cores }) => cores.used) || 0, load, slices.at(0)?.cores ?? { allowed: 0 });
}

export const isThrottled = ({ load }: Slice): boolean => (load.throttled ?? 0) >= LIMIT.throttledShare;

/** Whether it uses all the CPU that it can get. Beside busy neighbours, a program that only sleeps also leaves no core idle. */
export function areCoresFull(slice: Slice): boolean {
  const { used, available, allowed, quota = Infinity } = slice.cores;
  const wantsCpu = used + (slice.load.runQueue ?? 0) >= LIMIT.busy * Math.min(1, allowed, quota);
  return isThrottled(slice) || (used >= LIMIT.busy * available && wantsCpu);
}

/** Whether the cores were full for most of a stretch. */
export function wereCoresFull(slices: Slice[], run: number, [fromNs, untilNs]: [number, number]): boolean {
  const during = slices.filter((slice) => slice.run === run && slice.fromNs < untilNs && slice.untilNs > fromNs);
  return meanOver(during, (slice) => Number(areCoresFull(slice))) > 0.5;
}

function coresOf(used: number, load: Load, given: { allowed: number; quota?: number }): Cores {
  const [allowed, { quota }] = [Math.round(load.cpus ?? given.allowed), given];
  const takenByOthers = load.idle === undefined ? undefined : Math.max(0, allowed - load.idle - used);
  const left = allowed - (takenByOthers !== undefined && takenByOthers >= LIMIT.leastOthers ? takenByOthers : 0);
  // A quota that a container cannot see shows only by its throttling.
  const isHeld = (load.throttled ?? 0) >= LIMIT.throttledShare && used < LIMIT.busy * (quota ?? Infinity);
  const available = isHeld ? used : Math.min(left, quota ?? Infinity);
  return { used, available, allowed, machine: load.machineCpus && Math.round(load.machineCpus), quota, takenByOthers };
}

/** The slices' edges. They lie on the leading process's looks, so that its load fits its threads' times exactly. */
function edgesOf(lives: Life[], leastNs: number): number[] {
  const fromNs = lives.reduce((least, life) => Math.min(least, life.fromNs), Infinity);
  const untilNs = lives.reduce((most, life) => Math.max(most, life.untilNs), 0);
  const [lead, stepNs] = [lives[0], Math.max(leastNs, (untilNs - fromNs) / MOST_SLICES)];
  const even = Array.from({ length: Math.floor((untilNs - fromNs) / stepNs) }, (_, step) => fromNs + step * stepNs);
  const unlooked = even.filter((ns) => lead.looksNs.length === 0 || ns < lead.fromNs || ns > lead.untilNs);
  const edges = [fromNs];
  for (const ns of [...lead.looksNs, ...unlooked].sort((a, b) => a - b))
    if (Math.ceil(ns - edges[edges.length - 1]) >= Math.floor(stepNs) && untilNs - ns >= stepNs / 2) edges.push(ns);
  return untilNs > fromNs ? [...edges, untilNs] : [];
}

/** The machine's figures are the leading process's, and the pool's are those of the process whose pool did most. */
function loadOf(lives: Life[], fromNs: number, untilNs: number): Load {
  const alive = lives.filter((life) => life.fromNs < untilNs && life.untilNs > fromNs);
  const loads = alive.map((life) => life.loadBetween(fromNs, untilNs));
  const busiest = loads.toSorted((a, b) => (b.poolBusy ?? 0) - (a.poolBusy ?? 0)).at(0) ?? {};
  const { jobsRunning, jobsQueued, poolBusy, poolBacklog } = busiest;
  const runQueue = sumBy(loads, (load) => load.runQueue ?? 0);
  const childrenBusy = sumBy(loads, (load) => load.childrenBusy ?? 0);
  return { ...loads.at(0), jobsRunning, jobsQueued, poolBusy, poolBacklog, runQueue, childrenBusy };
}

/** By child: its CPU time beyond its threads that were seen, or that recorded themselves. */
function unseenNsOf({ children, processes }: Recording, run: number, threads: ThreadData[]): Map<ChildData, number> {
  const seen = groupBy(threads, ({ inChild }) => inChild?.child);
  const recorded = new Set(processes.flatMap(({ pid, parentPid }) => [pid, parentPid]));
  return new Map(
    children
      .filter((child) => child.run === run && !recorded.has(child.pid))
      .map((child) => [
        child,
        Math.max(0, (child.cpuNs ?? 0) - sumBy(seen.get(child.pid) ?? [], ({ cpuNs }) => cpuNs ?? 0)),
      ]),
  );
}

function slicesOfRun(recording: Recording, run: number, allLives: Life[], threads: ThreadData[]): Slice[] {
  const byPid = groupBy(threads, ({ pid }) => pid);
  const cpuOf = new Map(allLives.map((life) => [life, sumBy(byPid.get(life.pid) ?? [], ({ cpuNs }) => cpuNs ?? 0)]));
  const lastingNs = LIMIT.mostly * allLives.reduce((most, life) => Math.max(most, lengthOf(life)), 0);
  const children = new Set(recording.children.map(({ pid }) => pid));
  const jobs = new Set(
    allLives.flatMap((life) => (children.has(life.pid) && lengthOf(life) < lastingNs ? life.pid : [])),
  );
  const rankOf = (life: Life): number => (jobs.has(life.pid) ? -1 : (cpuOf.get(life) ?? 0));
  const lives = allLives.toSorted((a, b) => rankOf(b) - rankOf(a));
  const mainThreads = threads.filter((thread) => isMainThread(thread) && !jobs.has(thread.pid ?? 0));
  const edges = edgesOf(lives, threads.some(({ inChild }) => inChild) ? LEAST_NS.withChildren : LEAST_NS.own);
  const [firstNs, lastNs] = [edges[0], edges[edges.length - 1]];
  const threadsNs = sumBy(threads, (thread) => thread.usedBetween?.(firstNs, lastNs) ?? 0);
  // The oldest recordings do not say when a thread ran.
  if (!(threadsNs > 0)) return [];
  const unseen = unseenNsOf(recording, run, threads);
  const { cpuNs = 0, elapsedNs = 0 } = recording.usage.get(run) ?? {};
  // Node starts on one core, before any capture does.
  const startNs = Math.max(0, elapsedNs - (lastNs - firstNs));
  const unplacedNs = Math.max(0, cpuNs - startNs - threadsNs - sumBy(unseen.values(), (ns) => ns));
  const given = {
    allowed: recording.processes.find(({ pid }) => pid === lives[0].pid)?.cores ?? 1,
    quota: byPid.get(lives[0].pid)?.at(0)?.limits?.quotaCores,
  };
  const gaps = recording.gaps.filter((gap) => gap.run === run);
  return edges.slice(1).flatMap((untilNs, index): Slice | [] => {
    const fromNs = edges[index];
    if (gaps.some((gap) => gap.sinceNs < untilNs && gap.untilNs > fromNs)) return [];
    const users: Slice['users'] = new Map();
    const add = (user: ThreadData | ChildData, ns: number): unknown =>
      ns > 0 && users.set(user, ns / (untilNs - fromNs));
    for (const thread of threads) add(thread, thread.usedBetween?.(fromNs, untilNs) ?? 0);
    for (const [child, ns] of unseen) {
      const [start, end] = child.start === undefined ? [firstNs, lastNs] : [child.start, child.start + child.elapsedNs];
      add(child, (ns * (Math.min(end, untilNs) - Math.max(start, fromNs))) / Math.max(1, end - start));
    }
    const used = sumBy(users.values(), (cores) => cores) + unplacedNs / (lastNs - firstNs);
    const mainThread = mostOf(mainThreads, (thread) => users.get(thread) ?? 0, 0);
    const main = (mainThread && users.get(mainThread)) ?? 0;
    const load = loadOf(lives, fromNs, untilNs);
    return { run, fromNs, untilNs, users, mainThread, main, load, cores: coresOf(used, load, given) };
  });
}

/** The slices by run and then by time, or none if the threads' times are unknown. `threads` must have no duplicates. */
export function sliceRuns(recording: Recording, threads: ThreadData[]): Slice[] {
  const byRun = groupBy(threads, ({ run }) => run);
  return [...groupBy(recording.lives, ({ run }) => run)].flatMap(([run, lives]) =>
    slicesOfRun(recording, run, lives, byRun.get(run) ?? []),
  );
}
