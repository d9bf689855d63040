// What lies around a picked frame: its journey, and what every thread did meanwhile.
import { getOrAdd } from '../../base/collections.js';
import { stepColor, type Spans, type Surroundings, type Track } from '../page/data.js';
import { button, controls, element, note } from './dom.js';
import { findCall, keyAt, rowsWithKey } from './frames.js';
import { type Bar, type Lane, lanesView } from './lanes.js';
import type { Range } from './plot.js';

const MOST_LANES = 40;

export interface Scene extends Surroundings {
  tracks: Track[];
  pick: (track: Track, row: number) => void;
}

function mainPartOf({ parts }: Track, row: number): string {
  return parts.length === 0
    ? 'time'
    : parts.reduce((most, part) => (part.sides[0][row] > most.sides[0][row] ? part : most)).color;
}

interface PlacedCall {
  track: Track;
  row: number;
}

/** Undefined if the step is a mark, or the page had no room for its call. */
function callOfStep(scene: Scene, journey: Track, trip: number, step: number): PlacedCall | undefined {
  const own = journey.steps?.at(step);
  const track = scene.tracks.find(({ name }) => name === own?.name);
  if (!own || !track || Number.isNaN(own.start[trip])) return undefined;
  const hints = { run: scene.threads[own.thread[trip]].run, start: own.start[trip] };
  const row = findCall(track, scene.threads, keyAt(journey, trip), hints);
  return row === undefined ? undefined : { track, row };
}

export function longestStep(scene: Scene, journey: Track, trip: number): PlacedCall | undefined {
  const times = (journey.steps ?? []).map(({ elapsed }) => elapsed[trip] || 0);
  return callOfStep(scene, journey, trip, times.indexOf(Math.max(...times)));
}

function journeyView(scene: Scene, journey: Track, trip: number, picked: Track): HTMLElement {
  const [start, latency] = [journey.start?.[trip] ?? 0, journey.metrics[0].sides[0][trip]];
  const lanes = (journey.steps ?? []).map(({ name, thread, start: starts, elapsed }, step): Lane => {
    if (Number.isNaN(starts[trip])) return { title: `${name} (skipped)`, bars: [] };
    const call = callOfStep(scene, journey, trip, step);
    const bar = {
      start: starts[trip],
      elapsed: elapsed[trip],
      label: `on ${scene.threads[thread[trip]].title}`,
      color: stepColor(step),
    };
    return {
      title: name,
      bars: [{ ...bar, isPicked: call?.track === picked, onClick: call && (() => scene.pick(call.track, call.row)) }],
    };
  });
  const view = lanesView(lanes, [start, start + (latency || 1)], start);
  for (const step of view.querySelectorAll('button')) step.tabIndex = 0;
  return view;
}

export function journeyViews(scene: Scene, track: Track, row: number): HTMLElement[] {
  const runOf = (own: Track, at: number): number => scene.threads[own.thread[at]].run;
  return scene.tracks
    .filter((journey) => journey === track || journey.steps?.some(({ name }) => name === track.name))
    .flatMap((journey) => {
      if (!journey.steps) return [];
      const trip = rowsWithKey(journey, keyAt(track, row)).find((each) => runOf(journey, each) === runOf(track, row));
      const whyNone = journey.outline
        ? "This frame is not in the journey's outline."
        : 'This frame did not go from the first step to the last, or a step has its id twice.';
      const view = trip === undefined ? note(whyNone) : journeyView(scene, journey, trip, track);
      return [element('h3', {}, journey.name), view];
    });
}

function threadLanes(scene: Scene, picked: Track, pickedRow: number, [from, to]: Range): Lane[] {
  const { threads, tracks, holdups } = scene;
  const ownThread = picked.thread[pickedRow];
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
      color: mainPartOf(track, row),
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
    holder.replaceChildren(lanesView(lanes.slice(0, MOST_LANES), range, start), ...more);
  }
  show(1);
  const hasOutline = scene.tracks.some(({ outline, steps }) => outline && !steps);
  const lacking = hasOutline ? ' The page is an outline, so a gap may hold calls that it left out.' : '';
  return [
    element('h3', {}, 'What every thread did around it'),
    holder,
    controls(
      button('Longer stretch', () => show(4)),
      button('Shorter stretch', () => show(0.25)),
      note(`A call has the colour of its largest cause.${lacking}`),
    ),
  ];
}
