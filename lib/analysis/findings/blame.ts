// The sentences of a finding that name functions.
import { sumBy } from '../../base/collections.js';
import { formatTime } from '../../base/numbers.js';
import { counted } from '../../base/words.js';
import { SampleFlag } from '../../protocol/format.js';
import type { ThreadData } from '../../recording/thread-data.js';
import { type FunctionPlace, type NamedFunction, packageOf, placeOf } from '../../symbols/functions.js';
import type { Evidence, Loss } from '../paths/losses.js';
import type { JudgedStall } from '../paths/stalls.js';
import { type Culprit, findCulprits } from '../stacks/culprits.js';
import { isUsersOwn } from '../stacks/plumbing.js';
import {
  callsIn,
  hasFlag,
  isAsleep,
  isFirstMention,
  type NamedProfile,
  ranElsewhere,
  ranItself,
  ranOnce,
  type SampleChoice,
  type Samples,
  stacksIn,
} from '../stacks/samples.js';
import { majorityOf, type Stacks, toPlace, totalOf, weighBy } from '../stacks/stacks.js';
import { timeOfAll } from './wording.js';

export interface Blame {
  sentence: string;
  function?: FunctionPlace;
  caller?: FunctionPlace;
}

function mention(named: NamedFunction): string {
  if (named.name.startsWith('(')) return named.name.replace(/^\((.*)\)$/, '$1').replace(/^(?=garb|comp)/, 'the ');
  const name = named.name === 'anonymous' ? 'an anonymous function' : `\`${named.name}\``;
  if (named.file?.startsWith('node:')) return named.name.endsWith('Sync') ? name : `${name} (${named.file})`;
  const place = named.isNameless ? '' : placeOf(named) || named.module;
  return place ? `${name} (${place})` : name;
}

function describe({ function: named, caller, callees }: Culprit): string {
  if (callees?.length) return `what ${mention(named)} calls: ${callees.map(mention).join(', ')}`;
  const isWorthNaming = caller && (caller.name !== 'anonymous' || !isUsersOwn(named));
  return `${mention(named)}${callees ? ' and what it calls' : ''}${isWorthNaming ? `, called from ${mention(caller)}` : ''}`;
}

function toBlame(culprits: Culprit[], sentenceOf: (culprit: Culprit) => string): Blame | undefined {
  const first = culprits.at(0);
  return (
    first && {
      sentence: culprits.map(sentenceOf).join(' '),
      function: toPlace(first.function),
      caller: first.caller && toPlace(first.caller),
    }
  );
}

/** `isOutsideFrames` leaves out the frames that ran during a stall, which have findings of their own. */
export function blameStalls(stalls: JudgedStall[], samples: Samples, isOutsideFrames: boolean): Blame | undefined {
  const kept = [...new Set(stalls)]
    .map((stall) => ({ stall, profiles: samples.ofStall(stall) }))
    .filter(({ profiles }) => profiles);
  // Calls into an unknown addon get no finding of their own, so their samples stay with the stall.
  const leavesFrames = isOutsideFrames && kept.some(({ stall }) => stall.inFramesNs > 0);
  const slow = stacksIn(
    kept.flatMap(({ profiles = [] }) => profiles),
    (entry) => !(leavesFrames && hasFlag(entry, SampleFlag.inFrame)),
  );
  const lostNs = sumBy(kept, ({ stall }) => stall.elapsed - (isOutsideFrames ? stall.inFramesNs : 0));
  const loops = kept.every(({ stall }) => stall.thread === kept[0].stall.thread) ? 'loop' : 'loops';
  return toBlame(
    findCulprits({ slow, ordinary: new Map(), scale: 0, lostNs }),
    (culprit) => `The ${loops} spent about ${formatTime(culprit.excessNs)} in ${describe(culprit)}.`,
  );
}

const mostOf = (stacks: Stacks): Culprit[] => findCulprits({ slow: stacks, ordinary: new Map(), scale: 0, lostNs: 0 });

/** Names the function that takes most of the loop's time, for spans that all wait for that loop. */
export function blameLoop(threads: Set<number>, { profiles }: Samples): Blame | undefined {
  const stacks = stacksIn(profiles, (entry, profile) => threads.has(entry.thread) && isFirstMention(entry, profile));
  return toBlame(mostOf(stacks).slice(0, 1), (culprit) => `The loop spent most time in ${describe(culprit)}.`);
}

function stacksOfThread(thread: ThreadData, { profiles, recording }: Samples): Stacks {
  const index = recording.threads.indexOf(thread);
  return stacksIn(profiles, (entry, profile) => entry.thread === index && ranOnce(entry, profile));
}

/** The package that calls another for most of its time on a thread. Users may not know a dependency's dependency. */
export function packageCalling(name: string, thread: ThreadData, samples: Samples): string | undefined {
  const callers = weighBy(stacksOfThread(thread, samples), (stack) => {
    const packages = stack.map((step) => packageOf(step.function));
    return packages.includes(name) ? [packages[packages.indexOf(name) - 1]] : [];
  });
  return majorityOf(callers);
}

/** Names the function that takes most of a busy thread's time, and its nearest caller in the user's code. */
export function blameThread(thread: ThreadData, samples: Samples): Blame | undefined {
  const stacks = stacksOfThread(thread, samples);
  const { amount } = totalOf(stacks);
  const percentOf = ({ excessNs }: Culprit): number => Math.round((100 * excessNs) / amount);
  const culprits = findCulprits({ slow: stacks, ordinary: new Map(), scale: 0, lostNs: amount });
  return toBlame(
    culprits.slice(0, 1),
    (culprit) => `About ${percentOf(culprit)}% of its time is in ${describe(culprit)}.`,
  );
}

function blameCalls(losses: Loss[], evidence: Evidence, counts: SampleChoice): Blame | undefined {
  const { scopes, samples } = evidence;
  const { scope } = losses[0].call;
  const explained = scopes.get(scope)?.explained;
  const kept = losses.flatMap(({ call }) =>
    samples.ofCall(call) ? { call, profiles: samples.ofCall(call) ?? [] } : [],
  );
  // If nearly every call is late, there is no ordinary one to lose against.
  const [ordinaryNs, verb] = explained?.ordinaryCalls
    ? [explained.ordinaryNsFor(losses[0].call), 'lost']
    : [0, 'spent'];
  const leastNs = Math.min(explained?.slow.at(-1)?.elapsed ?? Infinity, ...kept.map(({ call }) => call.elapsed));
  const [slow, ordinary] = [
    kept.flatMap(({ profiles }) => profiles),
    ordinaryNs ? samples.ordinaryOf(scope, leastNs) : [],
  ];
  const culprits = findCulprits({
    slow: stacksIn(slow, counts),
    ordinary: stacksIn(ordinary, counts),
    scale: kept.length / (callsIn(ordinary) || 1),
    lostNs: sumBy(kept, ({ call }) => call.elapsed - ordinaryNs),
  });
  const shared = stacksIn(slow, (entry) => hasFlag(entry, SampleFlag.shared));
  return toBlame(culprits, (culprit) => {
    const frames = kept.filter(({ profiles }) => [...stacksIn(profiles, counts).keys()].some(culprit.holds)).length;
    const doubt = [...shared.keys()].some(culprit.holds) ? ", going by their share of its library's threads" : '';
    return `${counted(frames, 'frame')} ${verb} about ${timeOfAll(culprit.excessNs, frames, evidence)} in ${describe(culprit)}${doubt}.`;
  });
}

/** Names the function behind losses of one scope and cause. A cause such as a full run queue has none. */
export function blameLosses(losses: Loss[], evidence: Evidence): Blame | undefined {
  const [{ cause, bigger, call }] = losses;
  if (bigger || evidence.samples.isEmpty) return undefined;
  if (cause === 'cpu') return blameCalls(losses, evidence, ranItself);
  // A span without links got the samples of every thread, so they say nothing of what it waited for.
  if (cause === 'awaited') return call.path && blameCalls(losses, evidence, ranElsewhere);
  if (cause === 'sleep') return blameCalls(losses, evidence, isAsleep) ?? blameCalls(losses, evidence, ranElsewhere);
  const stalls = losses.flatMap((loss) => loss.stalls);
  return cause === 'event-loop' || cause === 'unknown' ? blameStalls(stalls, evidence.samples, false) : undefined;
}

/** Names the function that an open call was in, unless none of the program's code is on the stack. */
export function blameOpenCall(parts: NamedProfile[]): Blame | undefined {
  const culprits = mostOf(stacksIn(parts)).filter((culprit) => culprit.caller ?? isUsersOwn(culprit.function));
  return toBlame(culprits.slice(0, 1), (culprit) => `It was in ${describe(culprit)}.`);
}
