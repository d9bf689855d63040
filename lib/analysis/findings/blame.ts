// The sentences of a finding that name functions.
import { sumBy } from '../../base/collections.js';
import { formatTime } from '../../base/numbers.js';
import { counted } from '../../base/words.js';
import { SampleFlag } from '../../protocol/format.js';
import type { ScopeData } from '../../recording/model.js';
import { type FunctionPlace, type NamedFunction, placeOf } from '../../symbols/functions.js';
import type { JudgedStall } from '../paths/stalls.js';
import { type Culprit, findCulprits } from '../stacks/culprits.js';
import {
  callsIn,
  hasFlag,
  isAsleep,
  isOnOwnThread,
  type NamedProfile,
  ranElsewhere,
  ranItself,
  type SampleChoice,
  type Samples,
  stacksIn,
} from '../stacks/samples.js';
import { isUsersOwn } from '../stacks/plumbing.js';
import { type Stacks, toPlace } from '../stacks/stacks.js';
import type { Evidence, Loss } from './losses.js';

const DENSER = 2;

export interface Blame {
  sentence: string;
  /** Absent if the sentence only says what went on at the same time. */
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
  const slow = stacksIn(
    kept.flatMap(({ profiles = [] }) => profiles),
    (entry) => !(isOutsideFrames && hasFlag(entry, SampleFlag.inFrame)),
  );
  const lostNs = sumBy(kept, ({ stall }) => stall.elapsed - (isOutsideFrames ? stall.inFramesNs : 0));
  const loops = kept.every(({ stall }) => stall.thread === kept[0].stall.thread) ? 'loop' : 'loops';
  return toBlame(
    findCulprits({ slow, ordinary: new Map(), scale: 0, lostNs }),
    (culprit) => `The ${loops} spent about ${formatTime(culprit.excessNs)} in ${describe(culprit)}.`,
  );
}

/** For spans that all wait for their loop: what its thread mostly did meanwhile. */
export function blameLoop(scope: ScopeData, { samples }: Evidence): Blame | undefined {
  const slow = stacksIn(samples.ofScope(scope), isOnOwnThread);
  return toBlame(
    findCulprits({ slow, ordinary: new Map(), scale: 0, lostNs: 0 }).slice(0, 1),
    (culprit) => `Meanwhile the loop spent most time in ${describe(culprit)}.`,
  );
}

interface Contrasted {
  culprits: Culprit[];
  ofEachCall: Stacks[];
  /** How many times as long as ordinary calls these took. */
  ratio: number;
}

function contrastCalls(losses: Loss[], { scopes, samples }: Evidence, counts: SampleChoice): Contrasted {
  const { scope } = losses[0].call;
  const explained = scopes.get(scope)?.explained;
  const kept = losses.map(({ call }) => ({ call, profiles: samples.ofCall(call) })).filter(({ profiles }) => profiles);
  const ordinaryNs = explained?.ordinaryCalls ? explained.ordinaryNs : 0;
  const leastNs = Math.min(explained?.slow.at(-1)?.elapsed ?? Infinity, ...kept.map(({ call }) => call.elapsed));
  const ordinary = explained?.ordinaryCalls ? samples.ordinaryOf(scope, leastNs) : [];
  const slowNs = sumBy(kept, ({ call }) => call.elapsed);
  const culprits = findCulprits({
    slow: stacksIn(
      kept.flatMap(({ profiles = [] }) => profiles),
      counts,
    ),
    ordinary: stacksIn(ordinary, counts),
    scale: kept.length / (callsIn(ordinary) || 1),
    lostNs: slowNs - kept.length * ordinaryNs,
  });
  return {
    culprits,
    ofEachCall: kept.map(({ profiles = [] }) => stacksIn(profiles, counts)),
    ratio: slowNs / (kept.length * ordinaryNs),
  };
}

/**
 * Calls that overlap share these samples, so no time is given. Work that goes on all the time fills a longer call too,
 * and nothing tells whether the call waited for it. Only work that was denser than usual is a culprit.
 */
function blameBystanders(losses: Loss[], evidence: Evidence, counts: SampleChoice, who: string): Blame | undefined {
  const { culprits, ratio } = contrastCalls(losses, evidence, counts);
  const blame = toBlame(culprits.slice(0, 1), (culprit) => `Meanwhile ${who} ran ${describe(culprit)}.`);
  return blame && (culprits[0].growth > DENSER * ratio ? blame : { sentence: blame.sentence });
}

function blameOwnThread(losses: Loss[], evidence: Evidence, counts: SampleChoice): Blame | undefined {
  const { culprits, ofEachCall } = contrastCalls(losses, evidence, counts);
  // If nearly every call is late, there is no ordinary one to lose against.
  const verb = evidence.scopes.get(losses[0].call.scope)?.explained.ordinaryCalls ? 'lost' : 'spent';
  return toBlame(culprits, (culprit) => {
    const frames = ofEachCall.filter((stacks) => [...stacks.keys()].some(culprit.holds)).length;
    return `${counted(frames, 'frame')} ${verb} about ${formatTime(culprit.excessNs)} in ${describe(culprit)}.`;
  });
}

/** The first that has a culprit gives the function. */
function together(...blames: (Blame | undefined)[]): Blame | undefined {
  const given = blames.filter((blame) => blame !== undefined);
  const sentence = given.map((blame) => blame.sentence).join(' ');
  return given.length === 0 ? undefined : { ...given.find((blame) => blame.function), sentence };
}

/** The losses have one scope and one cause. Where that is no code's doing, such as a full run queue, nothing is named. */
export function blameLosses(losses: Loss[], evidence: Evidence): Blame | undefined {
  const [{ cause, bigger }] = losses;
  if (bigger || evidence.samples.isEmpty) return undefined;
  const helpers = (): Blame | undefined => blameBystanders(losses, evidence, ranElsewhere, 'other threads');
  const loop = (): Blame | undefined => blameBystanders(losses, evidence, isOnOwnThread, 'the loop');
  const stalls = losses.flatMap((loss) => loss.stalls);
  if (cause === 'cpu') return blameOwnThread(losses, evidence, ranItself);
  if (cause === 'sleep') return together(blameOwnThread(losses, evidence, isAsleep), helpers());
  if (cause === 'awaited') return together(helpers(), loop());
  if (cause === 'event-loop' && stalls.length === 0) return loop();
  return cause === 'event-loop' || cause === 'unknown' ? blameStalls(stalls, evidence.samples, false) : undefined;
}

/** Nothing if none of the program's code is on the stack. */
export function blameOpenCall(parts: NamedProfile[]): Blame | undefined {
  const culprits = findCulprits({ slow: stacksIn(parts), ordinary: new Map(), scale: 0, lostNs: 0 });
  return toBlame(
    culprits.filter((culprit) => culprit.caller ?? isUsersOwn(culprit.function)).slice(0, 1),
    (culprit) => `It was in ${describe(culprit)}.`,
  );
}
