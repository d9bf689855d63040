// Why a process is large. The reasons are told apart because their cures differ, and a process gets only the first.
import { groupBy, mostOf, sumBy } from '../../base/collections.js';
import { formatBytes, formatCount, formatTime } from '../../base/numbers.js';
import { medianOf } from '../../base/stats.js';
import { counted } from '../../base/words.js';
import type { MemoryLook } from '../../recording/memory-history.js';
import { countCalls } from '../../recording/scope-data.js';
import { type Holder, holdersAt } from '../stacks/holders.js';
import { inUseOf, type MemoryCourse, type OpenFrame } from '../whole-run/memory-frames.js';
import type { PartGrowth } from '../whole-run/memory-growth.js';
import { partsOf, reportGrowth } from '../whole-run/memory.js';
import { compareCommand } from './cures.js';
import type { Draft, Facts, Rule } from './finding.js';
import { functionWords, holderWords, partsWords, roughBytes, smallBytes } from './memory-words.js';
import { LEAST_CALLS, MEMORY } from './thresholds.js';
import { listCalls, titleOf } from './wording.js';

type Reason = Pick<Draft, 'headline' | 'evidence' | 'advice' | 'command' | 'function' | 'labels' | 'calls' | 'during'> &
  Partial<Pick<Draft, 'scope'>>;
type Judge = (course: MemoryCourse, facts: Facts) => Reason | undefined;

const GROWING: Record<PartGrowth['part'], string> = {
  heap: 'JavaScript objects are kept',
  buffers: 'Buffers are kept',
  native: 'Native memory is not freed',
  other: 'Memory outside the JavaScript heap is not freed',
};
// With it, glibc gives each large block a mapping of its own, which goes back to the kernel when the block is freed.
const MALLOC_SETTING = 'MALLOC_MMAP_THRESHOLD_=131072';

const lastOf = ({ memory: { looks } }: MemoryCourse): MemoryLook => looks[looks.length - 1];
const nounOf = ({ declared }: OpenFrame['scope']): string => declared?.meaning?.noun ?? 'frame';

const backlog: Judge = ({ memory, peak }) => {
  const longest = mostOf(memory.backlogs, ({ bytes }) => bytes);
  const alike = memory.backlogs.filter(({ name, method }) => name === longest?.name && method === longest.method);
  // The longest backlog is judged, not the sum, since the streams may have come one after another.
  const { leastBytes, share } = MEMORY.backlog;
  if (!longest || longest.bytes < Math.max(leastBytes, share * peak.resident)) return undefined;
  const { name, method, bytes, caller } = longest;
  const calls = counted(
    sumBy(alike, ({ ignored }) => ignored),
    'time',
  );
  return {
    headline: `Data piles up for a slower consumer: at least ${formatBytes(bytes)} queued in ${name}.`,
    evidence: [
      `${caller ? functionWords(caller) : 'The program'} called ${method}() at least ${calls} after it had answered false.`,
    ],
    advice:
      method === 'write'
        ? "When write() answers false, wait for 'drain' or drop the frame. stream.pipeline() waits by itself."
        : 'When push() answers false, stop or drop frames until the stream calls read() again.',
    function: caller,
  };
};

function limitWords(look: MemoryLook, part: PartGrowth['part'], bytesPerSecond: number): string | undefined {
  const { limit, limitUsed = NaN, heapRoom } = look;
  const limits = [
    ...(limit === undefined ? [] : [{ room: limit - limitUsed, name: `its memory limit of ${formatBytes(limit)}` }]),
    ...(part === 'heap' && heapRoom !== undefined ? [{ room: heapRoom, name: "V8's limit on the heap" }] : []),
  ];
  const nearest = mostOf(limits, ({ room }) => -room);
  if (!nearest) return undefined;
  const seconds = Math.max(0, nearest.room) / bytesPerSecond;
  const [unit, length] = seconds >= 7200 ? ['hour', 3600] : seconds >= 120 ? ['minute', 60] : ['second', 1];
  const wait = counted(Math.max(1, Math.round(seconds / length)), unit);
  return `At that rate, ${nearest.name} is reached ${seconds < 1 ? 'within a second of' : `about ${wait} after`} the recording's end.`;
}

/** The holder that accounts for most of the growth, with all that it holds at the end. */
function holderOfGrowth({ memory }: MemoryCourse, growth: PartGrowth, { samples }: Facts): Holder | undefined {
  const isOfPart = ({ kind }: Holder): boolean => (kind === 'objects') === (growth.part === 'heap');
  // Objects are listed only after full collections, so a later list has no garbage either.
  const later = memory.holdings.filter(({ atNs }) => growth.part === 'heap' && atNs >= growth.untilNs);
  const untilNs = mostOf(later, ({ bytes }) => bytes)?.atNs ?? growth.untilNs;
  const gainers = holdersAt(samples, memory, untilNs, growth.fromNs).filter(isOfPart);
  const [gainer, sampledBytes] = [gainers.at(0), sumBy(gainers, ({ bytes }) => bytes)];
  // The samples' sum is rough, so it only has to show that the sampler sees this kind of growth.
  if (!gainer || gainer.bytes < MEMORY.explainingShare * Math.max(sampledBytes, growth.bytes / 2)) return undefined;
  const isSame = (holder: Holder): boolean =>
    isOfPart(holder) && functionWords(holder.function) === functionWords(gainer.function);
  const held = [growth.untilNs, Infinity].flatMap((atNs) => holdersAt(samples, memory, atNs).find(isSame) ?? []);
  // The sampled estimate may exceed the real size of the part, so it is capped.
  const most = Math.max(...memory.looks.map((look) => partsOf(look)[growth.part] ?? 0));
  return { ...gainer, bytes: Math.min(most, Math.max(gainer.bytes, ...held.map(({ bytes }) => bytes))) };
}

const growing: Judge = (course, facts) => {
  const [{ growth, memory }, { mainScope }] = [course, facts];
  const rates = reportGrowth(course, mainScope);
  if (!growth || !rates) return undefined;
  const { bytesPerFrame, bytesPerSecond } = rates;
  const [holder, last] = [holderOfGrowth(course, growth, facts), lastOf(course)];
  const isNative = growth.part === 'native' || growth.part === 'other';
  const kinds = Array.from(groupBy(memory.alive, ({ kind }) => kind).values(), (alike) => ({
    ...alike[0],
    count: sumBy(alike, ({ count }) => count),
  }));
  const alive = isNative ? mostOf(kinds, ({ count }) => count, MEMORY.leastAlive) : undefined;
  const isUncollected = isNative && (last.collectedAt ?? 0) < growth.fromNs;
  const perFrame =
    mainScope && bytesPerFrame !== undefined ? `${smallBytes(bytesPerFrame)} for each ${nounOf(mainScope)}, ` : '';
  const freeing = alive
    ? `Call ${alive.freedBy} on each when you are done with it.`
    : "Look for a library's objects that are kept, or that need a close(), free() or destroy().";
  return {
    headline: `${GROWING[growth.part]}: memory grows by ${perFrame}${smallBytes(bytesPerSecond)} a second.`,
    evidence: [
      alive && `About ${formatCount(alive.count)} of ${alive.kind} are still alive.`,
      holder && holderWords(holder),
      limitWords(last, growth.part, bytesPerSecond),
      isUncollected && !alive && 'No full collection ran meanwhile, so some of it may belong to garbage.',
      growth.isEarly &&
        `The last full collection was ${formatTime(growth.untilNs)} into the run, so what came later may be garbage.`,
      !memory.tables.sampler && 'Record with --stacks to see who allocated it.',
    ],
    advice: isNative ? freeing : 'Look for a list, a cache or a listener that keeps them, and give it a bound.',
    function: holder?.function,
    during: [{ run: memory.run, start: growth.fromNs, elapsed: growth.untilNs - growth.fromNs }],
    scope: perFrame ? mainScope?.name : null,
  };
};

const allocator: Judge = ({ memory }, { recording, limit }) => {
  const later = memory.looks.slice(memory.looks.length >> 1).filter((look) => look.allocator !== undefined);
  if (memory.allocator?.isTuned !== false || later.length < LEAST_CALLS) return undefined;
  const [kept, resident] = (['allocator', 'resident'] as const).map((figure) =>
    medianOf(later.map((look) => look[figure] ?? 0)),
  );
  if (kept < Math.max(MEMORY.allocator.leastBytes, MEMORY.allocator.share * resident)) return undefined;
  return {
    headline: `The allocator keeps what was freed: ${formatBytes(kept)} of the usual ${formatBytes(resident)}.`,
    evidence: ['Nothing leaks: the memory in use does not keep growing.'],
    advice: `Try ${MALLOC_SETTING}, with which glibc gives large blocks back. It may cost some CPU time.`,
    command: limit.isServer ? undefined : compareCommand(recording, ['', MALLOC_SETTING]),
  };
};

/**
 * The memory in use before a rise. Inputs are read before frames begin, so this goes back to where it was last level.
 */
function footOfRise(looks: MemoryLook[], beganNs: number): number {
  const before = looks.filter(({ atNs }, index) => atNs <= beganNs || index === 0).map(inUseOf);
  const foot = before.findLastIndex(
    (bytes, index) => index === 0 || bytes - before[index - 1] < MEMORY.leastGrowthBytes,
  );
  return before[foot];
}

/** Explains a peak by many frames open at once, or by a few that are far larger than the rest. */
const openFrames: Judge = ({ memory, crest, openAtCrest }, { recording, mainScope, samples }) => {
  const open = (mainScope && openAtCrest.get(mainScope)) ?? mostOf([...openAtCrest.values()], ({ length }) => length);
  if (!crest || !open) return undefined;
  const [{ scope }] = open.sort((a, b) => b.elapsed - a.elapsed);
  const fromNs = open.reduce((least, { start }) => Math.min(least, start), Infinity);
  const untilNs = open.reduce((most, { start, elapsed }) => Math.max(most, start + elapsed), 0);
  const base = footOfRise(memory.looks, fromNs);
  const rise = inUseOf(crest) - base;
  if (rise < MEMORY.leastPeakRiseBytes) return undefined;
  const holder = holdersAt(samples, memory, crest.atNs).at(0);
  const isExplained = holder !== undefined && holder.bytes >= MEMORY.explainingShare * rise;
  const about = { scope: scope.name, calls: open, labels: open[0].labels };
  const held =
    isExplained &&
    `${functionWords(holder.function)} had allocated about ${roughBytes(Math.min(rise, holder.bytes))} of that.`;
  const { cores } = recording.processes.find(({ pid }) => pid === memory.pid) ?? recording.processes[0];
  if (open.length > MEMORY.framesPerCore * cores) {
    return {
      ...about,
      headline: `Memory rose by ${formatBytes(rise)} to a peak, at which ${counted(open.length, nounOf(scope))} were open at once.`,
      evidence: [held, `Among them: ${listCalls(open)}.`],
      advice: `Try a queue that starts ${2 * cores} at a time, and reads each input only then.`,
    };
  }
  const others = memory.looks.filter(({ atNs }) => atNs < fromNs || atNs > untilNs);
  const isAlone = others.length >= LEAST_CALLS && others.every((look) => inUseOf(look) < base + rise / 2);
  if (!isAlone || countCalls(scope) < LEAST_CALLS * open.length) return undefined;
  const beside = open.length > 1 && `Open beside it: ${listCalls(open.slice(1))}.`;
  return {
    ...about,
    headline: `Memory rose by ${formatBytes(rise)} while ${nounOf(scope)} ${titleOf(open[0])} was open.`,
    evidence: [beside, held, 'At no other time did it rise by half as much.'],
    advice: "Try a limit on the size of inputs, such as sharp's `limitInputPixels`.",
  };
};

const JUDGES = [backlog, growing, allocator, openFrames];

/** Runs and processes are often alike, so each reason is given once, for the largest process that has it. */
export const memory: Rule = (facts) => {
  const { all } = facts.memory;
  const found = new Map<Judge, Draft>();
  for (const course of all) {
    for (const judge of JUDGES) {
      const reason = judge(course, facts);
      if (!reason) continue;
      const isOneOfSeveral = all.some(
        ({ memory: { run, pid } }) => run === course.memory.run && pid !== course.memory.pid,
      );
      const evidence = [...(reason.evidence ?? []), isOneOfSeveral && `That is process ${course.memory.pid}.`];
      if (!found.has(judge)) found.set(judge, { code: 'memory', scope: null, lostNs: null, ...reason, evidence });
      break;
    }
  }
  return [...found.values()];
};

/** For a process that died: what it held at the last look, if memory may be why. */
export function lastMemoryWords(run: number, pid: number, { memory: { all }, samples }: Facts): string[] {
  const course = all.find((each) => each.memory.run === run && each.memory.pid === pid);
  const last = course && lastOf(course);
  if (!last || (last.resident < MEMORY.leastPeakRiseBytes && 2 * (last.limitUsed ?? 0) < (last.limit ?? Infinity)))
    return [];
  const limit = last.limit === undefined ? '' : `, under a limit of ${formatBytes(last.limit)}`;
  const holder = holdersAt(samples, course.memory, Infinity).at(0);
  return [
    `At the last look it had ${formatBytes(last.resident)}${limit}: ${partsWords(partsOf(last))}.`,
    ...(holder && holder.bytes >= MEMORY.leastGrowthBytes
      ? [holderWords({ ...holder, bytes: Math.min(holder.bytes, last.resident) })]
      : []),
  ];
}
