// The limit in a sentence, with its name and its evidence.
import { sumBy } from '../../base/collections.js';
import { formatCount, formatTime } from '../../base/numbers.js';
import { counted } from '../../base/words.js';
import { isMainThread, runsScript, type ThreadData } from '../../recording/thread-data.js';
import { type FunctionPlace, placeOf } from '../../symbols/functions.js';
import type { Samples } from '../stacks/samples.js';
import { findCaller } from '../stacks/sources.js';
import type { FoundLimit, LimitKind } from '../whole-run/limit.js';
import type { Queue } from '../whole-run/queues.js';
import { type Cores, isThread, isThrottled, lengthOf, meanCores, meanOver } from '../whole-run/slices.js';
import type { ThreadWork } from '../whole-run/thread-work.js';
import { queueStepsOf, type WholeRun } from '../whole-run/whole-run.js';
import { type Work, workDuring, workTitle } from '../whole-run/work.js';
import { type Blame, blameThread, packageCalling } from './blame.js';
import { stageWords } from './bottleneck.js';
import { LIMIT } from './thresholds.js';
import { waitOf } from './wording.js';

export interface Limit {
  kind: LimitKind;
  /** The component, the function, the pool, or what it waits for. */
  name?: string;
  /** The `gain` of the limit's finding, if there is one. */
  gain?: number;
  /** One sentence that makes sense without the evidence. */
  headline: string;
  evidence: string[];
  /** Where the run has phases: the stretch in which it holds. */
  during?: { sinceNs: number; untilNs: number };
}

export interface ToldLimit extends Limit, Pick<Blame, 'function' | 'caller'> {
  cores: Cores;
  /** The work of the limiting thread, or of all threads if no one thread is the limit. */
  work: Work[];
}

interface Telling {
  whole: WholeRun;
  found: FoundLimit;
  cores: Cores;
  work: Work[];
  samples: Samples;
}

type Words = Pick<ToldLimit, 'name' | 'headline' | 'function' | 'caller'> & {
  evidence?: (string | false | undefined)[];
};

const coresWords = (cores: number): string =>
  `${formatCount(Number(cores.toFixed(cores < 0.95 ? 2 : 1)))} core${cores.toFixed(1) === '1.0' ? '' : 's'}`;
const percent = (share: number): string => `${Math.round(100 * Math.min(1, share))}%`;

function idleWords({ used, available }: Cores): string {
  const free = available - used;
  return Math.round(free) > 1 ? `${Math.round(free)} cores` : free >= 0.75 ? 'a core' : 'part of a core';
}

/** The largest component worth naming. A child's remainder beside its filters and codecs is passed over. */
export function chiefWorkOf(work: Work[]): Work | undefined {
  const named = work.filter((each) => each.kind !== 'other' && each.share >= LIMIT.leastChiefShare);
  return named.find(
    ({ kind, name }) => kind !== 'program' || !named.some((each) => each.program === name && each.kind !== kind),
  );
}

function mostOfIt(work: Work[]): string | undefined {
  const chief = chiefWorkOf(work);
  return (
    chief &&
    `${chief.share > LIMIT.mostly ? 'Most of the CPU time goes to' : 'The largest part of the CPU time goes to'} ${workTitle(chief, work)}.`
  );
}

function ofCores({ found, cores, work }: Telling): Words {
  const { allowed, machine = allowed, quota = Infinity, takenByOthers = 0, used } = cores;
  const isQuota = quota <= cores.available && used >= LIMIT.busy * quota;
  let headline = allowed === 1 ? 'It uses all the CPU of its one core' : 'The cores are full';
  if (isQuota) headline = `It uses all the CPU that its quota of ${coresWords(quota)} allows`;
  else if (found.slices.some(isThrottled))
    headline = `It uses all the CPU that a quota allows, which is about ${coresWords(used)}`;
  else if (takenByOthers >= LIMIT.leastOthers)
    headline = `It uses all the CPU that it can get, since other processes take ${takenByOthers.toFixed(1)} of its ${counted(allowed, 'core')}`;
  else if (allowed < machine)
    headline = `It uses all the CPU that its affinity allows, which is ${allowed} of the machine's ${machine} cores`;
  return { headline: `${headline}.`, name: chiefWorkOf(work)?.name, evidence: [mostOfIt(work)] };
}

function whoWorks(thread: ThreadData | undefined, { used }: Cores): string {
  if (!thread)
    return used < 1 + LIMIT.mostly
      ? 'One thread at a time does the work'
      : `The work spreads over only ${coresWords(used)}`;
  if (thread.inChild) return `One thread of ${thread.inChild.program} does the work`;
  const title = isMainThread(thread) ? 'the main one' : thread.isWatched && !thread.named ? 'a worker' : thread.name;
  return `One busy thread, ${title}, does the work`;
}

function ofThread({ cores, work, samples }: Telling, thread: ThreadData | undefined): Words {
  const chief = chiefWorkOf(work);
  const blame = thread && runsScript(thread) ? blameThread(thread, samples) : undefined;
  // A package's inner functions mean nothing to its user.
  const tellsMore = blame && (chief?.kind !== 'package' || blame.caller);
  const isSame = tellsMore && chief && blame.sentence.includes(chief.name.split(', ').at(-1) ?? '');
  const calledBy = thread && chief?.kind === 'package' && !tellsMore && packageCalling(chief.name, thread, samples);
  return {
    headline: `${whoWorks(thread, cores)}, and leaves ${idleWords(cores)} idle.`,
    name: (chief?.kind === 'own' ? blame?.function?.name : undefined) ?? chief?.name,
    evidence: [
      !isSame && !(blame && chief?.kind === 'own') && mostOfIt(work),
      tellsMore && blame.sentence,
      calledBy && `It is called by ${calledBy}.`,
    ],
    function: blame?.function,
    caller: blame?.caller,
  };
}

/** What people call one of a queue's calls. */
const nounOf = ({ scope, name }: Queue): string =>
  scope ? (scope.declared?.meaning?.noun ?? `${name.replace(/^(wrapped)?:/, '')} call`) : `${name} process`;

/** How many of a queue's calls run at once, on average while any is open. */
export const atOnceIn = ({ slices }: FoundLimit, { open, waiting }: Queue): number =>
  Math.max(
    1,
    Math.round(meanOver(slices, (slice) => open.mean(slice) - waiting.mean(slice)) / meanOver(slices, open.share)),
  );

const mention = (place: FunctionPlace): string =>
  place.name ? `\`${place.name}\` (${placeOf(place)})` : `The code at ${placeOf(place)}`;

function callerWords({ whole, found }: Telling, queue: Queue): Pick<Words, 'name' | 'function' | 'evidence'> {
  const caller = findCaller(whole.recording, queue.name);
  if (!caller) return {};
  const { place, isLoop } = caller;
  const awaited = queue.groupSize ? 'each group' : atOnceIn(found, queue) === 1 ? 'each' : 'one';
  const does = isLoop ? `waits for ${awaited} before it starts the next` : 'starts them';
  return { name: place.name || placeOf(place), function: place, evidence: [`${mention(place)} ${does}.`] };
}

function ofConcurrency(telling: Telling, queue: Queue | undefined): Words {
  const { found, cores, work } = telling;
  if (!queue)
    return {
      headline: `One job at a time in libuv's pool leaves ${idleWords(cores)} idle.`,
      evidence: [mostOfIt(work)],
    };
  const { groupSize } = queue;
  if (groupSize)
    return {
      ...callerWords(telling, queue),
      headline: `Each group of ${counted(groupSize, nounOf(queue))} waits for its slowest, which leaves ${idleWords(cores)} idle.`,
    };
  const atOnce = atOnceIn(found, queue);
  const few =
    atOnce === 1 ? `One ${nounOf(queue)} at a time leaves` : `Only ${counted(atOnce, nounOf(queue))} at a time leave`;
  return { ...callerWords(telling, queue), headline: `${few} ${idleWords(cores)} idle.` };
}

function ofPool({ whole, found, cores }: Telling, queue: Queue | undefined): Words {
  const idle = `while ${idleWords(cores)} ${idleWords(cores).endsWith('cores') ? 'are' : 'is'} idle`;
  if (!queue) {
    const threads = Math.round(
      meanOver(found.slices, ({ load }) => load.jobsRunning) / meanOver(found.slices, ({ load }) => load.poolBusy),
    );
    const waiting = Math.round(meanOver(found.slices, ({ load }) => load.jobsQueued));
    return {
      name: "libuv's pool",
      headline: `Jobs queue for ${threads === 1 ? "the one thread of libuv's pool" : `the ${threads} threads of libuv's pool`}, ${idle}.`,
      evidence: [waiting > 1 && `About ${formatCount(waiting)} wait at a time.`],
    };
  }
  const name = queue.scope?.declared?.meaning?.noun === 'task' ? queue.scope.declared.domain : 'workers';
  if (queueStepsOf(whole, queue).at(0)?.kind === 'start')
    return { name, headline: `Tasks wait for workers to start, ${idle}.` };
  const workers = atOnceIn(found, queue);
  return {
    name,
    headline: `Tasks queue for ${workers === 1 ? 'one worker' : `${workers} workers`}${name === 'workers' ? '' : ` of ${name}`}, ${idle}.`,
  };
}

const WAITED_FOR = {
  files: 'the file system',
  input: 'input from a socket, a pipe, a worker or a child',
  call: 'synchronous calls that sleep, as for I/O or a lock',
};

function ofWaiting(telling: Telling, found: FoundLimit & { kind: 'waiting' }): Words {
  const { whole, cores } = telling;
  const uses = `and uses only ${coresWords(cores.used)}`;
  if (found.on === 'stage') return { headline: '', name: whole.bottlenecks.join(' and ') };
  if (found.on === 'queue' && found.queue.of === 'children')
    return {
      name: found.queue.name,
      headline: `It waits for ${found.queue.name}, and together they use only ${coresWords(cores.used)}.`,
    };
  if (found.on === 'queue')
    return {
      ...callerWords(telling, found.queue),
      name: found.queue.name,
      headline: `It mostly waits for the answers to ${found.queue.name}, ${uses}.`,
    };
  if (found.on !== 'step')
    return { name: WAITED_FOR[found.on], headline: `It mostly waits for ${WAITED_FOR[found.on]}, ${uses}.` };
  const { queue, step } = found;
  const { evidence, function: caller } = callerWords(telling, queue);
  const what = waitOf(step)?.what ?? 'something that it did not start, such as a lock';
  return {
    name: what,
    headline: `Each ${nounOf(queue)} mostly waits for ${what}, so the run uses only ${coresWords(cores.used)}.`,
    evidence,
    function: caller,
  };
}

const KEEPS_UP = {
  clients: 'Nothing limits it: it keeps up with its clients.',
  clock: 'No core or thread limits it: a clock sets its pace.',
  timers: 'No core or thread limits it: it mostly waits until a timer is due.',
};

function wordsOf(telling: Telling): Words {
  const { found, whole } = telling;
  switch (found.kind) {
    case 'cores':
      return ofCores(telling);
    case 'thread':
      return ofThread(telling, found.thread);
    case 'concurrency':
      return ofConcurrency(telling, found.queue);
    case 'pool':
      return ofPool(telling, found.queue);
    case 'waiting':
      return ofWaiting(telling, found);
    case 'none':
      return { headline: KEEPS_UP[found.paces] };
    case 'unknown':
      return {
        headline:
          sumBy(whole.slices, lengthOf) >= LIMIT.leastRunNs
            ? 'No core, thread, pool or wait stands out as its limit.'
            : 'The recording has too little to show a limit.',
      };
  }
}

/** Slices that are scattered over the run make no phase. */
function phaseOf({ kind, slices }: FoundLimit, { slices: all }: WholeRun): Limit['during'] {
  const [first, last, heldNs] = [slices.at(0), slices.at(-1), sumBy(slices, lengthOf)];
  if (!first || first.run !== last?.run || kind === 'none' || kind === 'unknown') return undefined;
  const isPhase =
    heldNs < LIMIT.phaseShare * sumBy(all, lengthOf) && heldNs >= LIMIT.phaseShare * (last.untilNs - first.fromNs);
  return isPhase ? { sinceNs: Math.round(first.fromNs), untilNs: Math.round(last.untilNs) } : undefined;
}

export function tellLimit(whole: WholeRun, found: FoundLimit, ofThreads: ThreadWork, samples: Samples): ToldLimit {
  const thread = found.kind === 'thread' ? found.thread : undefined;
  const work = workDuring(found.slices, ofThreads, (user) => !thread || (isThread(user) && user === thread));
  const cores = meanCores(found.slices);
  const { headline, evidence = [], ...words } = wordsOf({ whole, found, cores, work, samples });
  const [during, stage] = [phaseOf(found, whole), stageWords(whole, found, work)];
  const share = sumBy(found.slices, lengthOf) / sumBy(whole.slices, lengthOf);
  const isPart = found.kind !== 'none' && found.kind !== 'unknown' && share < LIMIT.phaseShare;
  const when = during
    ? `This limit holds from ${during.sinceNs > 0 ? formatTime(during.sinceNs) : 'the start'} to ${formatTime(during.untilNs)} into the run.`
    : isPart && `This limit holds for ${percent(share)} of the time.`;
  return {
    ...words,
    kind: found.kind,
    headline: [stage, headline].filter(Boolean).join(' '),
    during,
    evidence: [...evidence, when].filter((sentence) => typeof sentence === 'string'),
    cores,
    work,
  };
}

export const reportLimit = ({ kind, name, headline, evidence, during }: ToldLimit, gain?: number): Limit => ({
  kind,
  name,
  gain,
  headline,
  evidence,
  during,
});
