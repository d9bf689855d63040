// What a report says of the samples as a whole.
import { groupBy, sumBy } from '../../base/collections.js';
import { formatCount } from '../../base/numbers.js';
import type { Warning } from '../../base/warnings.js';
import { counted } from '../../base/words.js';
import { ProfileKind, SampleFlag } from '../../protocol/format.js';
import { partOf } from '../../protocol/parts.js';
import type { EntryOf } from '../../recording/metadata.js';
import { libraryNameOf, type NamedFunction } from '../../symbols/functions.js';
import type { Call } from '../paths/call.js';
import {
  callsIn,
  hasFlag,
  isAsleep,
  ranElsewhere,
  ranItself,
  isFirstMention,
  namedEntries,
  type NamedProfile,
  ranOnce,
  type Samples,
  stacksIn,
} from './samples.js';
import {
  addWeight,
  type HotFunction,
  hotFunctions,
  type Stack,
  type Stacks,
  toPlace,
  totalOf,
  weighBy,
  type Weight,
} from './stacks.js';

export const MOST_FUNCTIONS = 100;
const NOTABLE = { nameless: 0.2, lost: 0.02 };

const UNSEEN_SLEEP: Stack = [{ function: { name: '(asleep)', language: 'engine' } }];

type SamplerEntry = EntryOf<'sampler'>;

export interface CallFunctions {
  /** Null if the capture had no stacks, or kept none of this call's. */
  samples: number | null;
  functions: HotFunction[];
}

export interface StacksReport {
  frequency: number;
  samples: number;
  /** Samples for which there was no room. */
  lost: number;
  /** Samples whose outer callers are unknown. */
  cut: number;
  /** How many threads were sampled in each way. */
  threads: { perf: number; timer: number; unsampled: number };
  /** perf was not allowed to sample the kernel, so that time is seen only while a thread is overdue. */
  isKernelHidden: boolean;
  /** `functions`, `addresses` and `libraries` cover only running time, on all threads. */
  functions: HotFunction[];
  /** The hottest of the functions that have no name. `functions` has their time under what they worked for. */
  addresses: HotFunction[];
  libraries: { name: string; self: number }[];
}

export function functionsIn(profiles: NamedProfile[] | undefined, stacks = stacksIn(profiles ?? [])): CallFunctions {
  return { samples: profiles ? totalOf(stacks).samples : null, functions: hotFunctions(stacks, MOST_FUNCTIONS) };
}

/**
 * A synchronous call's causes say how long it ran and slept, which a few samples can only estimate. So each kind of
 * sample is scaled to its true time, and a sleep that no sample saw becomes an `(asleep)` stack.
 */
export function stacksOfCall(samples: Samples, call: Call): Stacks {
  const profiles = samples.ofCall(call) ?? [];
  const [sleepNs, runNs] = [partOf(call.parts, 'sleep'), partOf(call.parts, 'cpu') + partOf(call.parts, 'gc')];
  if (call.isSpan || sleepNs === 0) return stacksIn(profiles);
  const [ran, slept, stacks] = [ranItself, isAsleep, ranElsewhere].map((counts) => stacksIn(profiles, counts));
  if (slept.size === 0 && ran.size + stacks.size > 0) slept.set(UNSEEN_SLEEP, { samples: 0, amount: sleepNs });
  for (const [own, trueNs] of [
    [ran, runNs],
    [slept, sleepNs],
  ] as const) {
    const scale = trueNs / (totalOf(own).amount || 1);
    for (const [stack, weight] of own) addWeight(stacks, stack, { ...weight, amount: scale * weight.amount });
  }
  return stacks;
}

export const functionsOfCall = (samples: Samples, call: Call): CallFunctions =>
  functionsIn(samples.ofCall(call), stacksOfCall(samples, call));

/** The stacks of all threads while they ran, with each sample counted once. */
export const runningStacks = ({ profiles }: Samples): Stacks => stacksIn(profiles, ranOnce);

function libraryOf({ module, language }: NamedFunction): string {
  return module ?? { script: 'JavaScript', wasm: 'WebAssembly', engine: 'V8', native: '[unknown]' }[language];
}

function librariesIn(profiles: NamedProfile[]): StacksReport['libraries'] {
  const weights = new Map<string, Weight>();
  for (const [{ leaf }, entry] of namedEntries(profiles, ranOnce)) {
    const name = hasFlag(entry, SampleFlag.inKernel) ? '[kernel]' : libraryOf(leaf);
    addWeight(weights, name, entry);
  }
  const total = totalOf(weights).amount || 1;
  return [...weights].map(([name, { amount }]) => ({ name, self: amount / total })).sort((a, b) => b.self - a.self);
}

function addressesIn(stacks: Stacks): HotFunction[] {
  const total = totalOf(stacks).amount;
  const weights = weighBy(stacks, (stack) => [stack[stack.length - 1].address ?? []].flat());
  return Array.from(weights, ([named, { amount }]) => ({
    ...toPlace(named),
    self: amount / total,
    total: amount / total,
  }))
    .sort((a, b) => b.self - a.self)
    .slice(0, MOST_FUNCTIONS);
}

/**
 * Warns of each library in which a notable share of the time has no name. `leaves` are the innermost functions of that
 * time, and `whyNoScript` says why JavaScript may have no names.
 */
export function namelessWarnings(
  leaves: Map<NamedFunction, Weight>,
  total: number,
  whyNoScript: string | undefined,
): Warning[] {
  // A package's binary gets no warning, because npm offers no build of it with symbols.
  const curable = [...leaves].filter(
    ([{ isNameless, language, path = '' }]) => isNameless && language !== 'wasm' && !path.includes('/node_modules/'),
  );
  return [...groupBy(curable, ([{ module }]) => module)].flatMap(([module, alike]): Warning[] => {
    const amount = sumBy(alike, ([, weight]) => weight.amount);
    const cause = module
      ? `are in ${module}, which has no names for those functions. Use a build of it that is not stripped, or install its debug symbols.`
      : whyNoScript;
    if (cause === undefined || amount <= NOTABLE.nameless * total) return [];
    return [{ code: 'no-symbols', message: `${Math.round((100 * amount) / total)}% of the samples ${cause}` }];
  });
}

/** The innermost functions of the time that is known only by its library's name. For a child, that name is enough. */
function unexplainedLeaves({ profiles, recording }: Samples): Map<NamedFunction, Weight> {
  const leaves = new Map<NamedFunction, Weight>();
  for (const [{ stack, component }, entry] of namedEntries(profiles, ranOnce)) {
    const { address, function: named } = stack[stack.length - 1];
    const isExplained =
      component !== undefined && (component.phase ?? component.name) !== libraryNameOf(address?.path ?? '');
    if (!isExplained && !recording.threads[entry.thread].inChild) addWeight(leaves, address ?? named, entry);
  }
  return leaves;
}

function unseenSleepMessages(samplers: SamplerEntry[]): string[] {
  const failed = samplers.filter(({ sleepsUnseen }) => sleepsUnseen > 0);
  return Array.from(
    groupBy(failed, ({ sleepsError }) => sleepsError),
    ([error, alike]) => {
      const threads = sumBy(alike, ({ sleepsUnseen }) => sleepsUnseen);
      const hint = error.startsWith('EACCES')
        ? ' A program that changes its user, or a node with file capabilities, is refused that file.'
        : '';
      return `It is unknown where ${counted(threads, 'thread')} slept, because /proc/self/task/TID/syscall could not be read${error && ` (${error})`}.${hint}`;
    },
  );
}

function gapWarnings(
  { lost, samples, threads }: StacksReport,
  samplers: SamplerEntry[],
  crowdedOut: number,
): Warning[] {
  const messages = [
    lost > NOTABLE.lost * samples &&
      `${formatCount(lost)} of ${counted(samples + lost, 'sample')} were lost, because the sampler got no CPU in time or its table of stacks was full. Try a lower frequency.`,
    threads.unsampled > 0 &&
      `${counted(threads.unsampled, 'thread')} could not be sampled, by perf_event_open or by a timer. Raise \`ulimit -i\`, or allow timer_create.`,
    samplers.some(({ areThreadsHidden }) => areThreadsHidden) &&
      "Only the main thread and workers that use framescope were sampled, and only while they ran, because /proc is not mounted or is another PID namespace's. Mount it to see sleeps and other threads, such as a codec's.",
    ...unseenSleepMessages(samplers),
    crowdedOut > 0 &&
      `${counted(crowdedOut, 'slow call')} did not keep their own samples, because those would have taken over 36 MB an hour.`,
  ];
  return messages.filter((message) => message !== false).map((message) => ({ code: 'samples-lost', message }));
}

export function reportStacks(samples: Samples): { report?: StacksReport; warnings: Warning[] } {
  const samplers = samples.recording.sampled.flatMap(({ tables }) => tables.sampler ?? []);
  if (samplers.length === 0) return { warnings: [] };
  const sumOf = (count: keyof Omit<SamplerEntry, 'type' | 'sleepsError'>): number =>
    sumBy(samplers, (each) => Number(each[count]));
  const { profiles } = samples;
  const [all, running] = [[...namedEntries(profiles, isFirstMention)], runningStacks(samples)];
  const report: StacksReport = {
    frequency: samplers[0].frequency,
    samples: sumBy(all, ([, entry]) => entry.samples),
    lost: sumOf('lost'),
    cut: sumBy(all, ([{ isCut }, entry]) => (isCut ? entry.samples : 0)),
    threads: { perf: sumOf('byPerf'), timer: sumOf('byTimer'), unsampled: sumOf('unsampled') },
    isKernelHidden: sumOf('isKernelHidden') > 0,
    functions: hotFunctions(running, MOST_FUNCTIONS),
    addresses: addressesIn(running),
    libraries: librariesIn(profiles),
  };
  const crowdedOut = callsIn(profiles.filter(({ kind }) => kind === ProfileKind.crowdedOut));
  const nameless = namelessWarnings(
    unexplainedLeaves(samples),
    totalOf(running).amount,
    "are in JavaScript that has no name, because its thread never imported framescope or is not Node's. Give node the flag --require framescope, which workers inherit.",
  );
  return {
    report,
    warnings: [...samples.warnings, ...gapWarnings(report, samplers, crowdedOut), ...nameless],
  };
}
