// A stretch of a video that costs its codecs far more than the rest.
import { groupBy, sumBy } from '../../base/collections.js';
import { formatTime } from '../../base/numbers.js';
import { toTimecode } from '../../protocol/timecodes.js';
import { isBatch } from '../paths/batches.js';
import type { Scene } from '../scopes/scenes.js';
import { wereCoresFull } from '../whole-run/slices.js';
import type { Draft, Rule } from './finding.js';
import { GAIN } from './thresholds.js';
import { timesAs } from './wording.js';

const MOST_LISTED = 3;

const stretchOf = ({ fromSecond, untilSecond }: Scene): string =>
  [fromSecond, untilSecond].map((second) => toTimecode(1000 * second).replace(/\.000$/, '')).join(' to ');

const overlap = (a: Scene, b: Scene): boolean => a.fromSecond < b.untilSecond && b.fromSecond < a.untilSecond;

export const costlyScenes: Rule = (facts) => {
  const { slices, scopes } = facts;
  // In a batch, a stretch is worth as much as any other cure that saves its time.
  const leastNs = isBatch(facts) ? GAIN.leastNs : 0;
  const all = [...scopes]
    .flatMap(([scope, { scenes }]) => scenes?.costly.map((scene) => ({ ...scene, scope, codec: scenes.codec })) ?? [])
    .sort((a, b) => b.lostNs - a.lostNs);
  // What is hard to encode is mostly hard to decode too, and is told once.
  const told = all.filter(
    (scene, index) => scene.lostNs >= leastNs && !all.slice(0, index).some((other) => overlap(other, scene)),
  );
  return [...groupBy(told, ({ scope }) => scope)].map(([scope, own]): Draft => {
    const [worst, ...others] = own;
    const { run, start, elapsed } = worst.during;
    const alsoIn = all.filter((other) => other.scope !== scope && overlap(other, worst));
    const listed = others.slice(0, MOST_LISTED).map(stretchOf).join(', ') + (others.length > MOST_LISTED ? '…' : '');
    // What goes into an encoder has no size.
    const encoder = [worst, ...alsoIn].find((each) => !each.scope.declared?.meaning?.sizes?.length);
    const cure = encoder
      ? `a faster preset of ${encoder.codec}, which trades size or quality`
      : 'a lower bit rate in that input';
    return {
      code: 'kind',
      scope: scope.name,
      headline: `${stretchOf(worst)} costs ${timesAs(worst.eachNs / worst.usualNs)} the rest, in ${worst.codec} (${scope.name}).`,
      evidence: [
        `A frame takes ${formatTime(worst.eachNs)} there, against ${formatTime(worst.usualNs)} (${formatTime(worst.lostNs)} lost in all).`,
        alsoIn.length > 0 &&
          `It also costs more in ${[...new Set(alsoIn.map((other) => other.scope.name))].join(' and ')}.`,
        others.length > 0 && `So ${others.length === 1 ? 'does' : 'do'} ${listed}.`,
        wereCoresFull(slices, run, [start, start + elapsed]) &&
          'All the cores were busy then, so more threads would not help.',
      ],
      advice: `Look at those pictures, or try ${cure}.`,
      calls: own.flatMap(({ calls }) => calls),
      during: own.map(({ during }) => during),
      labels: { time: toTimecode(1000 * worst.fromSecond) },
      lostNs: sumBy(own, ({ lostNs }) => lostNs),
    };
  });
};
