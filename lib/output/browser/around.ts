// What lies around a picked frame: its journey, and what every thread did meanwhile.
import { getOrAdd } from '../../base/collections.js';
import type { Spans, Track } from '../page/data.js';
import { button, controls, element, legend, note } from './dom.js';
import { keyAt } from './frames.js';
import { type Bar, type Lane, lanesView } from './lanes.js';
import type { Range } from './plot.js';
import { callOfStep, linkedCall, type PlacedCall, type Scene, tripsOf } from './scene.js';
import { queueViews } from './waterfall.js';

const MOST_LANES = 40;
const OWN = { name: 'this frame', color: 'own-frame' };
const OTHER = { name: 'other calls', color: 'other-frame' };

function journeyView(scene: Scene, journey: Track, trip: number, picked: Track): HTMLElement {
  const [start, latency] = [journey.start?.[trip] ?? 0, journey.metrics[0].sides[0][trip]];
  const lanes = (journey.steps ?? []).map(({ name, thread, start: starts, elapsed }, step): Lane => {
    if (Number.isNaN(starts[trip])) return { title: `${name} (skipped)`, bars: [] };
    const call = callOfStep(scene, journey, trip, step);
    const bar = {
      start: starts[trip],
      elapsed: elapsed[trip],
      label: `on ${scene.threads[thread[trip]].title}`,
      color: OWN.color,
    };
    return {
      title: name,
      bars: [{ ...bar, isPicked: call?.track === picked, onClick: call && (() => scene.pick(call.track, call.row)) }],
    };
  });
  return lanesView(journey.name, lanes, [start, start + (latency || 1)], start);
}

export function journeyViews(scene: Scene, track: Track, row: number): HTMLElement[] {
  return tripsOf(scene, { track, row }).flatMap(({ journey, trip }) => {
    const whyNone = journey.outline
      ? "This frame is not in the journey's outline."
      : 'The journey leaves this frame out: it was not seen in both the first step and the last, or one step saw it twice.';
    const views =
      trip === undefined
        ? [note(whyNone)]
        : [...queueViews(scene, journey, trip), journeyView(scene, journey, trip, track)];
    return [element('h3', {}, journey.name), ...views];
  });
}

const endOf = ({ track, row }: PlacedCall): number => (track.start?.[row] ?? NaN) + track.metrics[0].sides[0][row];

/** A frame's own calls are its journeys' steps, the calls that its links name, and synchronous calls inside these. */
function ownCallTest(scene: Scene, picked: PlacedCall): (call: PlacedCall) => boolean {
  const ofTrips = tripsOf(scene, picked).flatMap(({ journey, trip }) =>
    trip === undefined ? [] : (journey.steps ?? []).flatMap((_, step) => callOfStep(scene, journey, trip, step) ?? []),
  );
  const steps = picked.track.details?.[picked.row]?.waterfall?.steps ?? [];
  const own = [picked, ...ofTrips, ...steps.flatMap(({ call }) => (call && linkedCall(scene, picked, call)) ?? [])];
  const isSync = ({ track }: PlacedCall): boolean => !track.index && !track.steps;
  const isInside = (call: PlacedCall, outer: PlacedCall): boolean =>
    isSync(call) &&
    isSync(outer) &&
    call.track !== outer.track &&
    call.track.thread[call.row] === outer.track.thread[outer.row] &&
    (call.track.start?.[call.row] ?? NaN) >= (outer.track.start?.[outer.row] ?? NaN) &&
    endOf(call) <= endOf(outer);
  return (call) => own.some((each) => (each.track === call.track && each.row === call.row) || isInside(call, each));
}

function threadLanes(scene: Scene, picked: Track, pickedRow: number, [from, to]: Range): Lane[] {
  const { threads, tracks, holdups } = scene;
  const ownThread = picked.thread[pickedRow];
  const isOwn = ownCallTest(scene, { track: picked, row: pickedRow });
  const isInRun = threads.map(({ run }) => run === threads[ownThread].run);
  const byThread = new Map<number, Map<string, Bar[]>>([[ownThread, new Map()]]);
  function add(
    name: string,
    { thread, start, elapsed }: Spans,
    describe: (row: number) => Omit<Bar, 'start' | 'elapsed'>,
  ): void {
    for (let row = 0; row < start.length; row++) {
      if (!(start[row] <= to && start[row] + elapsed[row] >= from && isInRun[thread[row]])) continue;
      const lanes = getOrAdd(byThread, thread[row], () => new Map<string, Bar[]>());
      getOrAdd(lanes, name, () => []).push({ start: start[row], elapsed: elapsed[row], ...describe(row) });
    }
  }
  for (const track of tracks) {
    const { name, thread, start, steps, metrics } = track;
    if (steps || !start) continue;
    add(name, { thread, start, elapsed: metrics[0].sides[0] }, (row) => ({
      label: `frame ${keyAt(track, row)}`,
      shortLabel: keyAt(track, row),
      color: (isOwn({ track, row }) ? OWN : OTHER).color,
      isPicked: track === picked && row === pickedRow,
      onClick: () => scene.pick(track, row),
    }));
  }
  for (const { name, color, ...spans } of holdups) add(name, spans, () => ({ label: name, color }));
  return [...byThread].flatMap(([thread, lanes]) =>
    [...lanes].map(([name, bars]) => ({
      title: `${threads[thread].title}: ${name}`,
      bars: bars.sort((a, b) => a.start - b.start),
      isPartial: tracks.some((track) => track.name === name && track.outline),
    })),
  );
}

export function threadViews(scene: Scene, track: Track, row: number): HTMLElement[] {
  const [start, elapsed] = [track.start?.[row] ?? NaN, track.metrics[0].sides[0][row]];
  if (Number.isNaN(start + elapsed)) return [];
  const holder = element('div');
  let marginNs = Math.max(elapsed / 2, 100);
  function show(factor: number): void {
    marginNs *= factor;
    const range: Range = [start - marginNs, start + elapsed + marginNs];
    const lanes = threadLanes(scene, track, row, range);
    const more = lanes.length > MOST_LANES ? [note(`These are the first ${MOST_LANES} lanes of ${lanes.length}.`)] : [];
    const drawn = new Set(lanes.flatMap(({ bars }) => bars.map(({ color }) => color)));
    const key = legend([OWN, OTHER, ...scene.holdups].filter(({ color }) => drawn.has(color)));
    holder.replaceChildren(lanesView('Threads', lanes.slice(0, MOST_LANES), range, start), key, ...more);
  }
  show(1);
  const hasOutline = scene.tracks.some(({ outline, steps }) => outline && !steps);
  const lacking = hasOutline ? [note('The page is an outline, so a gap may hold calls that it left out.')] : [];
  return [
    element('h3', {}, 'What every thread did around it'),
    holder,
    controls(
      button('Longer stretch', () => show(4)),
      button('Shorter stretch', () => show(0.25)),
      ...lacking,
    ),
  ];
}
