// What a program waits for while none of its cores, threads and pools is busy.
import { sumBy } from '../../base/collections.js';
import { partOf, totalOfParts } from '../../protocol/parts.js';
import type { Step } from '../../recording/critical-path.js';
import { isRequests } from '../../recording/scope-data.js';
import { LIMIT } from '../findings/thresholds.js';
import { NODE } from './children.js';
import type { Queue } from './queues.js';
import { lengthOf, meanOver, type Slice, usedByWorkers } from './slices.js';
import { isChildStage } from './stages.js';
import type { WholeRun } from './whole-run.js';

export type Slack =
  | { kind: 'none'; paces: 'clients' | 'clock' | 'timers' }
  | { kind: 'unknown' }
  | { kind: 'waiting'; on: 'stage' | 'files' | 'input' | 'call' }
  | { kind: 'waiting'; on: 'queue'; queue: Queue }
  | { kind: 'waiting'; on: 'step'; queue: Queue; step: Step };

const OUTSIDE: Step['kind'][] = ['request', 'socket', 'child', 'timer', 'wait'];

/** What the spans of a queue mostly wait for, if that is outside the program. */
function outsideStepOf({ scopes }: WholeRun, { scope }: Queue): Step | undefined {
  const explained = scopes.find((each) => each.scope === scope);
  if (!explained || partOf(explained.all.parts, 'awaited') < LIMIT.mostly * totalOfParts(explained.all.parts))
    return undefined;
  return explained.usualSteps.withMostOf('awaited').find(({ kind }) => OUTSIDE.includes(kind));
}

export function explainSlack(whole: WholeRun, slices: Slice[], isServer: boolean): Slack {
  const { bottlenecks, queues } = whole;
  if (bottlenecks.some((name) => name === NODE || !isChildStage(name))) return { kind: 'waiting', on: 'stage' };
  const shareOf = ({ open }: Queue): number => meanOver(slices, open.share);
  const [least, mayHold] = isServer
    ? [LIMIT.busy, queues.all.filter(({ of, scope }) => of === 'fetches' || (scope && isRequests(scope)))]
    : [LIMIT.mostly, queues.all];
  const held = mayHold.filter((queue) => shareOf(queue) >= least).sort((a, b) => shareOf(b) - shareOf(a));
  const fetches = held.find(({ of }) => of === 'fetches');
  if (fetches) return { kind: 'waiting', on: 'queue', queue: fetches };
  for (const queue of held) {
    const step = outsideStepOf(whole, queue);
    if (step) return { kind: 'waiting', on: 'step', queue, step };
  }
  if (isServer) return { kind: 'none', paces: 'clients' };
  // A sleep is counted when it ends, which may be in a later slice.
  const sleptNs = (until: 'sleptUntilTimer' | 'sleptUntilInput'): number =>
    sumBy(whole.slices, (slice) => lengthOf(slice) * (slice.load[until] ?? 0));
  const awayNs = sumBy(slices, (slice) => lengthOf(slice) * (1 - slice.main));
  const child = held.find(({ of }) => of === 'children');
  if (child && bottlenecks.length > 0) return { kind: 'waiting', on: 'queue', queue: child };
  if (slices.every(({ load }) => load.sleptUntilTimer === undefined) || !(awayNs > 0)) return { kind: 'unknown' };
  // The sleeps are the main thread's, and say nothing of workers that are busy for most of the time.
  const isOwnPace = meanOver(slices, usedByWorkers) < LIMIT.mostly;
  if (isOwnPace && sleptNs('sleptUntilTimer') >= LIMIT.mostly * awayNs) return { kind: 'none', paces: 'timers' };
  if (child) return { kind: 'waiting', on: 'queue', queue: child };
  if (meanOver(slices, ({ cores }) => cores.used) >= LIMIT.busy) return { kind: 'unknown' };
  if (meanOver(slices, ({ load }) => load.poolUntimed) >= LIMIT.mostly) return { kind: 'waiting', on: 'files' };
  if (sleptNs('sleptUntilInput') >= LIMIT.mostly * awayNs) return { kind: 'waiting', on: 'input' };
  const blockedNs = sumBy(whole.scopes, ({ all }) => partOf(all.parts, 'sleep'));
  return blockedNs >= LIMIT.mostly * awayNs ? { kind: 'waiting', on: 'call' } : { kind: 'unknown' };
}
