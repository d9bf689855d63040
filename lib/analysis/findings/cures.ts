// What could lift each kind of limit, and how much faster that would make the stretch in which the limit holds.
import { quote } from 'shlex';
import { sumBy } from '../../base/collections.js';
import { commandLine } from '../../base/command-line.js';
import type { LeverNote } from '../../protocol/notes.js';
import type { Recording } from '../../recording/model.js';
import { isStream } from '../../recording/scope-data.js';
import { isMainThread, runsScript, type ThreadData } from '../../recording/thread-data.js';
import { isStartupWork } from '../stacks/components.js';
import type { FoundLimit } from '../whole-run/limit.js';
import type { Queue } from '../whole-run/queues.js';
import { isThrottled, meanOver } from '../whole-run/slices.js';
import { queueStepsOf } from '../whole-run/whole-run.js';
import type { Work } from '../whole-run/work.js';
import type { Facts } from './finding.js';
import { atOnceIn, chiefWorkOf } from './limit-words.js';
import { GAIN, LIMIT, MOST_REQUESTS_AT_ONCE } from './thresholds.js';

export interface Cure {
  advice: string;
  speedup: number;
  /** The speed-up only says whether the cure is worth trying, and is too rough to be shown. */
  isRough?: boolean;
  /** The whole run cannot be shorter than this, since the rest of its work needs the cores too. */
  leastNs?: number;
  command?: string;
  /** The scope of the codec that the advice would give more threads. */
  codecScope?: string;
}

const DEFAULT_POOL_THREADS = 4;
// The most of a filter's time that a cheaper one saves, since that still costs a few percent.
const MOST_SAVED = 0.97;
const TRADE = 'which trades size or quality';

/** By Amdahl's law, when `share` of the time becomes so many times as fast. */
export const amdahl = (share: number, times: number): number => 1 / (1 - share + share / times);

/** The most that running more jobs at once can gain before the cores or the main thread are full. */
function roomForJobs({ limit, told: { cores } }: Facts): number {
  return Math.min(cores.available / cores.used, 1 / meanOver(limit.slices, ({ main }) => main));
}

/** A component's setting, if the program gave it only one value. */
function leverOf({ recording }: Facts, { name }: Work, addsThreads: boolean): LeverNote | undefined {
  const own = recording.levers.filter(
    (lever) => lever.component === name && Boolean(lever.addsThreads) === addsThreads,
  );
  const bySaving = own.toSorted((a, b) => (b.saves?.ns ?? 0) - (a.saves?.ns ?? 0)).at(0);
  return bySaving?.saves || new Set(own.map(({ value }) => value)).size === 1 ? bySaving : undefined;
}

function savedShareOf({ saves }: LeverNote, { scopes, slices }: Facts): number {
  if (!saves) return 0;
  const kinds = [...scopes].flatMap(([{ name }, { explained }]) =>
    name === saves.scope ? explained.yardsticks.kinds.all : [],
  );
  const alike = kinds.filter(({ labels }) =>
    Object.entries(saves.labels).every(([name, text]) => labels[name] === text),
  );
  const cpuNs = sumBy(slices, ({ cores, fromNs, untilNs }) => cores.used * (untilNs - fromNs));
  return (saves.ns * sumBy(alike, ({ sizes }) => sizes[saves.field]?.total ?? 0)) / cpuNs;
}

/** Advises a cheaper filter or setting for the component that takes most of the CPU time. */
function cheaperWork(facts: Facts): Cure | undefined {
  const chief = chiefWorkOf(facts.told.work);
  // Code without a known owner may belong to this filter too. It is in FFmpeg's libraries, or linked into the program.
  const shareOf = (wanted: Work['kind']): number =>
    sumBy(facts.told.work, ({ kind, program, share }) => (program === chief?.program && kind === wanted ? share : 0));
  const unownedKind = shareOf('library') > 0 ? 'library' : 'program';
  const isSaved = ({ name, kind, program }: Work): boolean =>
    program === chief?.program && (name === chief?.name || kind === unownedKind);
  if (chief?.kind === 'filter')
    return {
      advice: `Try a cheaper filter than ${chief.name}, or smaller pictures for it, ${TRADE}`,
      speedup: amdahl(MOST_SAVED * (chief.share + shareOf(unownedKind)), Infinity),
      leastNs: sumBy(facts.work, (each) => (isSaved(each) ? 0 : each.cpuNs)) / facts.told.cores.available,
    };
  const lever = chief && leverOf(facts, chief, false);
  if (!lever) return undefined;
  const { setting, value, better, leaves } = lever;
  const advice =
    value === 'true'
      ? `Try it without \`${setting}\`, ${TRADE}`
      : `Its \`${setting}\` is ${value}. Try one as ${leaves ? 'fast' : 'low'} as ${better}, ${TRADE}`;
  if (leaves) return { advice, speedup: amdahl(chief.share, 1 / leaves) };
  return { advice, speedup: amdahl(Math.min(chief.share, savedShareOf(lever, facts)), Infinity), isRough: true };
}

/** Advises more CPU where a quota or other processes keep ready threads waiting, unless another finding says so. */
function moreCpu({ limit, lost, told: { cores } }: Facts): Cure | undefined {
  const causes = [...lost.hindrances, ...lost.groups.flat()].map(({ cause }) => cause);
  if (causes.includes('throttled') || causes.includes('run-queue')) return undefined;
  const ready = meanOver(limit.slices, ({ load }) => load.runQueue);
  const wanted = Math.min(cores.allowed, cores.used + ready);
  const speedup = wanted / cores.used;
  if (limit.slices.some(isThrottled))
    return { advice: `Try a CPU quota of ${Math.max(Math.floor(cores.used) + 1, Math.round(wanted))}`, speedup };
  // Any thread that wakes beside a neighbour waits a moment, and few of those hold the run up.
  const isShort = (cores.takenByOthers ?? 0) >= LIMIT.leastOthers && ready >= LIMIT.mostly;
  return isShort ? { advice: 'Try it while the other processes rest', speedup } : undefined;
}

function moreThreads(facts: Facts, thread: ThreadData | undefined): Cure | undefined {
  const { recording, told, scopes } = facts;
  const [chief, room] = [chiefWorkOf(told.work), told.cores.available / told.cores.used];
  const lever = chief && leverOf(facts, chief, true);
  if (chief && lever)
    return {
      advice: `Its \`${lever.setting}\` is ${lever.value}. Try ${lever.better}, which lets it use all the cores`,
      speedup: amdahl(chief.share, room),
    };
  const held = recording.codecs.filter(({ isHeldToOneThread }) => isHeldToOneThread);
  const heldShare = sumBy(told.work, ({ name, share }) => (held.some((codec) => codec.name === name) ? share : 0));
  const advice = held.at(0)?.advice?.replace(/\.$/, '');
  if (advice && heldShare > 0) return { advice, speedup: amdahl(heldShare, room), codecScope: held[0].scope };
  // Workers cannot share a video stream, since each picture needs the one before it.
  if (!thread || !runsScript(thread) || !chief || isStartupWork(chief) || [...scopes.keys()].some(isStream))
    return undefined;
  const frames = Math.max(0, ...[...scopes.values()].map(({ explained }) => explained.all.calls)) || Infinity;
  const isSyncCall = (chief.kind === 'library' && chief.name.includes(', ')) || chief.name.endsWith('Sync');
  return {
    advice: isSyncCall
      ? 'Try the asynchronous form of that call with several under way at once, or workers'
      : `If that work comes in independent pieces, try it in ${isMainThread(thread) ? 'workers' : 'more workers at once'}`,
    speedup: amdahl(1 - sumBy(told.work, (each) => (isStartupWork(each) ? each.share : 0)), Math.min(room, frames)),
  };
}

function moreAtOnce(facts: Facts, queue: Queue, most = Infinity): Cure {
  const { limit, recording } = facts;
  const atOnce = atOnceIn(limit, queue);
  const speedup = Math.min(roomForJobs(facts), queue.pieces / atOnce, most / atOnce);
  const wanted = Math.max(queue.groupSize ?? atOnce + 1, Math.round(atOnce * speedup));
  const threads =
    recording.threads.find(({ limits }) => limits?.poolThreads)?.limits?.poolThreads ?? DEFAULT_POOL_THREADS;
  const isInPool = meanOver(limit.slices, ({ load }) => load.poolBusy) >= LIMIT.mostly;
  return {
    advice: `Try ${wanted} at once${queue.groupSize ? ', starting the next as soon as any has ended' : ''}${isInPool && wanted > threads ? `, with a UV_THREADPOOL_SIZE of ${wanted}` : ''}`,
    speedup,
  };
}

/**
 * A `framescope compare` command that runs the recorded program with each setting. Not for servers, which never end.
 */
export function compareCommand({ processes }: Recording, settings: string[]): string {
  const { command } =
    processes.find(({ parentPid }) => !processes.some(({ pid }) => pid === parentPid)) ?? processes[0];
  const sides = settings.map((setting) => `${setting} ${commandLine(command)}`.trimStart());
  // Double quotes are easier to read around single ones, where the shell does nothing with what is between them.
  return `framescope compare --exec ${sides.map((side) => (/["$`\\!]/.test(side) ? quote(side) : `"${side}"`)).join(' ')}`;
}

function largerPool(facts: Facts, found: FoundLimit, queue: Queue | undefined): Cure | undefined {
  // If tasks wait for workers to start, the finding about those starts gives the advice.
  if (queue && queueStepsOf(facts.whole, queue).at(0)?.kind === 'start') return undefined;
  const mean = (figure: 'jobsRunning' | 'jobsQueued' | 'poolBusy'): number =>
    meanOver(found.slices, ({ load }) => load[figure]);
  const [size, waiting] = queue
    ? [atOnceIn(found, queue), meanOver(found.slices, queue.waiting.mean)]
    : [Math.round(mean('jobsRunning') / mean('poolBusy')), mean('jobsQueued')];
  const speedup = Math.min(roomForJobs(facts), 1 + waiting / size);
  const wanted = Math.min(1024, Math.max(size + 1, Math.round(size * speedup)));
  if (queue) return { advice: `Try ${wanted} workers, as a \`maxThreads\` of ${wanted} gives`, speedup };
  const command = found.isServer
    ? undefined
    : compareCommand(
        facts.recording,
        [size, wanted].map((threads) => `UV_THREADPOOL_SIZE=${threads}`),
      );
  return { advice: `UV_THREADPOOL_SIZE is ${size}. Try ${wanted}`, speedup, command };
}

/** The cures that are worth trying, best first. */
export function curesOf(facts: Facts): Cure[] {
  const { limit } = facts;
  const cures = ((): (Cure | undefined)[] => {
    if (limit.kind === 'cores') return [moreCpu(facts), cheaperWork(facts)];
    if (limit.kind === 'thread') return [moreThreads(facts, limit.thread), cheaperWork(facts)];
    if (limit.kind === 'pool') return [largerPool(facts, limit, limit.queue)];
    if (limit.kind === 'concurrency') return [limit.queue && moreAtOnce(facts, limit.queue)];
    if (limit.kind !== 'waiting' || !('queue' in limit)) return [];
    const isOwnRequest =
      limit.on === 'step' ? limit.step.kind === 'request' && !limit.isServer : limit.queue.of === 'fetches';
    return [
      isOwnRequest && limit.queue.isClosedLoop && limit.queue.calls >= MOST_REQUESTS_AT_ONCE
        ? moreAtOnce(facts, limit.queue, MOST_REQUESTS_AT_ONCE)
        : undefined,
    ];
  })();
  return cures.filter((cure): cure is Cure => cure !== undefined && cure.speedup >= GAIN.least);
}
