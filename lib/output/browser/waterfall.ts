// A picked frame's steps in order of time, and what it queued behind.
import type { WaterfallStep } from '../../analysis/paths/waterfall.js';
import { sumBy } from '../../base/collections.js';
import { formatTime } from '../../base/numbers.js';
import { counted } from '../../base/words.js';
import type { Track } from '../page/data.js';
import { button, element, legend, note } from './dom.js';
import { findCall, keyAt } from './frames.js';
import { type Lane, lanesView } from './lanes.js';
import { linkedCall, type PlacedCall, type Scene } from './scene.js';

const NESTED = { name: 'a nested call', color: 'nested' };

function callButton(scene: Scene, { track, row }: PlacedCall): HTMLElement {
  const words = track.details?.[row]?.labels.map(([, text]) => text).join(' ');
  const label = `frame ${keyAt(track, row)} of ${track.name}${words ? ` (${words})` : ''}`;
  return Object.assign(
    button(label, () => scene.pick(track, row)),
    { className: 'link' },
  );
}

const queuedNs = ({ pieces }: WaterfallStep): number =>
  sumBy(pieces, ([, ns, cause]) => (cause === 'thread-pool' ? ns : 0));

/** Says what the picked call queued behind, in the step of its critical path that queued longest. */
function behindView(scene: Scene, picked: PlacedCall, steps: WaterfallStep[]): HTMLElement[] {
  const held = steps.filter(({ isCritical, behind, behindName }) => isCritical && (behind ?? behindName));
  const step = held.sort((a, b) => queuedNs(b) - queuedNs(a)).at(0);
  if (!step) return [];
  const { name, behind, behindName } = step;
  const call = behind && linkedCall(scene, picked, behind);
  const ahead = call ? callButton(scene, call) : behind ? `a call of ${behind.scope}` : `a ${behindName} job`;
  const did = queuedNs(step) > 0 ? `queued for ${formatTime(queuedNs(step))}` : 'waited';
  return [element('p', { className: 'behind' }, `Its step “${name}” ${did} behind `, ahead, '.')];
}

/** What a journey's frame queued behind. */
export function queueViews(scene: Scene, journey: Track, trip: number): HTMLElement[] {
  const { run } = scene.threads[journey.thread[trip]];
  const queued = journey.queued?.find((each) => each.run === run && String(each.frame) === keyAt(journey, trip));
  const row = queued && findCall(journey, scene.threads, queued.behind, { run });
  if (row === undefined) return [];
  return [element('p', { className: 'behind' }, 'It queued behind ', callButton(scene, { track: journey, row }), '.')];
}

export function waterfallViews(scene: Scene, track: Track, row: number): HTMLElement[] {
  const { waterfall, isCut } = track.details?.[row] ?? {};
  if (isCut) return [note('The page has room for the steps of slower frames only.')];
  if (!waterfall || waterfall.steps.length === 0) return [];
  const { steps, isTotals, omitted } = waterfall;
  const lanes = steps.map(({ name, depth, isCritical, pieces, call }): Lane => {
    const inner = call && linkedCall(scene, { track, row }, call);
    const bars = pieces.map(([start, elapsed, cause]) => ({
      start,
      elapsed,
      label: cause ?? name,
      color: cause ?? NESTED.color,
      isFaint: !isCritical,
      onClick: inner && (() => scene.pick(inner.track, inner.row)),
    }));
    return { title: name, depth, isCritical, elapsed: sumBy(bars, ({ elapsed }) => elapsed), bars };
  });
  const colors = new Set(lanes.flatMap(({ bars }) => bars.map(({ color }) => color)));
  const key = legend(
    [...colors].map((color) => (color === NESTED.color ? NESTED : { name: color, color, isTerm: true })),
  );
  key.prepend(element('span', { className: 'critical' }, element('span', { className: 'ours' }, 'critical path')));
  return [
    element('h3', {}, 'Its steps'),
    ...(isTotals ? [note("Each bar is a step's total in this frame, and does not show when it ran.")] : []),
    ...behindView(scene, { track, row }, steps),
    lanesView('Its steps', lanes, [0, track.metrics[0].sides[0][row] || 1], isTotals ? undefined : 0),
    key,
    ...(omitted > 0 ? [note(`Not shown: ${counted(omitted, 'shorter step')}.`)] : []),
  ];
}
