// The sentences of a finding that name functions.
import { sumBy } from '../../base/collections.js';
import { formatTime } from '../../base/numbers.js';
import { counted } from '../../base/words.js';
import { SampleFlag } from '../../protocol/format.js';
import type { ScopeData } from '../../recording/model.js';
import { type FunctionPlace, type NamedFunction, placeOf } from '../../symbols/functions.js';
import type { JudgedStall } from '../causes/stalls.js';
import { type Culprit, findCulprits } from '../stacks/culprits.js';
import { callsIn, hasFlag, isOnOwnThread, type SampleChoice, type Samples, stacksIn } from '../stacks/samples.js';
import { isUsersOwn } from '../stacks/plumbing.js';
import { type Stacks, toPlace } from '../stacks/stacks.js';
import type { Evidence, Loss } from './losses.js';

export interface Blame {
  sentence: string;
  function: FunctionPlace;
  caller?: FunctionPlace;
}

const isAsleep: SampleChoice = (entry) => hasFlag(entry, SampleFlag.asleep);
const ranItself: SampleChoice = (entry, profile) => isOnOwnThread(entry, profile) && !isAsleep(entry, profile);
const ranElsewhere: SampleChoice = (entry, profile) => !isOnOwnThread(entry, profile);

function mention(named: NamedFunction): string {
  if (named.name.startsWith('(')) return named.name.replace(/^\((.*)\)$/, '$1').replace(/^(?=garb|comp)/, 'the ');
  const name = named.name === 'anonymous' ? 'an anonymous function' : `\`${named.name}\``;
  if (named.file?.startsWith('node:')) return named.name.endsWith('Sync') ? name : `${name} (${named.file})`;
  const place = named.isNameless ? '' : placeOf(named) || named.module;
  return place ? `${name} (${place})` : name;
}

function describe({ function: named, caller }: Culprit): string {
  const isWorthNaming = caller && (caller.name !== 'anonymous' || !isUsersOwn(named));
  return `${mention(named)}${isWorthNaming ? `, called from ${mention(caller)}` : ''}`;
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
  return toBlame(
    findCulprits({ slow, ordinary: new Map(), scale: 0, lostNs }),
    (culprit) => `The loop spent about ${formatTime(culprit.excessNs)} in ${describe(culprit)}.`,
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

function contrastCalls(
  losses: Loss[],
  { scopes, samples }: Evidence,
  counts: SampleChoice,
): { culprits: Culprit[]; ofEachCall: Stacks[] } {
  const { scope } = losses[0].call;
  const explained = scopes.get(scope)?.explained;
  const kept = losses.map(({ call }) => ({ call, profiles: samples.ofCall(call) })).filter(({ profiles }) => profiles);
  const ordinaryNs = explained?.ordinaryCalls ? explained.ordinaryNs : 0;
  const leastNs = Math.min(explained?.slow.at(-1)?.elapsed ?? Infinity, ...kept.map(({ call }) => call.elapsed));
  const ordinary = explained?.ordinaryCalls ? samples.ordinaryOf(scope, leastNs) : [];
  const culprits = findCulprits({
    slow: stacksIn(
      kept.flatMap(({ profiles = [] }) => profiles),
      counts,
    ),
    ordinary: stacksIn(ordinary, counts),
    scale: kept.length / (callsIn(ordinary) || 1),
    lostNs: sumBy(kept, ({ call }) => call.elapsed - ordinaryNs),
  });
  return { culprits, ofEachCall: kept.map(({ profiles = [] }) => stacksIn(profiles, counts)) };
}

/** Calls that overlap share these samples, so no time is given. */
function blameBystanders(losses: Loss[], evidence: Evidence, counts: SampleChoice, who: string): Blame | undefined {
  return toBlame(
    contrastCalls(losses, evidence, counts).culprits.slice(0, 1),
    (culprit) => `Meanwhile ${who} spent more time than usual in ${describe(culprit)}.`,
  );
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

/** The losses have one scope and one cause. Where that is no code's doing, such as a full run queue, nothing is named. */
export function blameLosses(losses: Loss[], evidence: Evidence): Blame | undefined {
  const [{ cause, bigger }] = losses;
  if (bigger || evidence.samples.isEmpty) return undefined;
  if (cause === 'cpu') return blameOwnThread(losses, evidence, ranItself);
  if (cause === 'awaited') return blameBystanders(losses, evidence, ranElsewhere, 'other threads');
  if (cause === 'sleep') {
    const own = blameOwnThread(losses, evidence, isAsleep);
    const helpers = blameBystanders(losses, evidence, ranElsewhere, 'other threads');
    return own && helpers ? { ...own, sentence: `${own.sentence} ${helpers.sentence}` } : (own ?? helpers);
  }
  const stalls = losses.flatMap((loss) => loss.stalls);
  if (cause === 'event-loop' && stalls.length === 0)
    return blameBystanders(losses, evidence, isOnOwnThread, 'the loop');
  return cause === 'event-loop' || cause === 'unknown' ? blameStalls(stalls, evidence.samples, false) : undefined;
}
