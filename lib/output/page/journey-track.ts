// A journey as the page's charts take it. Every bar is one frame's way from the first step to the last.
import { joinJourney } from '../../analysis/paths/journeys/join.js';
import type { JourneyReport } from '../../analysis/paths/journeys/journey.js';
import { Trips } from '../../analysis/paths/journeys/trips.js';
import { ELAPSED } from '../../analysis/scopes/passes.js';
import { concatenated } from '../../base/collections.js';
import type { Recording } from '../../recording/model.js';
import type { ScopeData } from '../../recording/scope-data.js';
import type { CallTable } from '../../recording/tables.js';
import { journeyTitle } from '../journey-document.js';
import { type Part, stepColor, type Track } from './data.js';
import { detailsOf, labelColumnsOf, mediaTimesOf, runStartsOf } from './details.js';
import type { Outline } from './outline.js';
import type { PageThreads } from './surroundings.js';

/** A table with one call for each trip. Its `call` column has the trip's index. */
function asCalls(trips: Trips): CallTable {
  const { joined, latency, length } = trips;
  const [call, start, frame] = [0, 1, 2].map(() => new Float64Array(length));
  const thread = new Uint32Array(length);
  const labels: CallTable['labels'] = joined.tables[0]?.labels && [];
  for (let trip = 0; trip < length; trip++) {
    const [table, row] = trips.placeOf(0, trip);
    call[trip] = trip;
    start[trip] = table.start[row];
    frame[trip] = table.frame[row];
    thread[trip] = table.thread[row];
    labels?.push(table.labels?.[row]);
  }
  return { run: joined.run, pass: 0, length, thread, call, frame, start, elapsed: latency, labels, columns: new Map() };
}

export function journeyTrack(
  recording: Recording,
  threads: PageThreads,
  scopes: ScopeData[],
  journey: JourneyReport,
  chosen: Outline,
): Track {
  const runs = new Map(joinJourney(recording, scopes).map((joined) => [joined.run, new Trips(joined)]));
  for (const trips of runs.values()) chosen.add(asCalls(trips));
  const { tables, outline } = chosen.finish();
  const column = (of: (trips: Trips, trip: number) => number): Float64Array =>
    concatenated(tables.map(({ run, call }) => call.map((trip) => of(runs.get(run) as Trips, trip))));
  const ofStep = (step: number, of: (table: CallTable, row: number) => number): Float64Array =>
    column((trips, trip) => (Number.isNaN(trips.startOf(step, trip)) ? NaN : of(...trips.placeOf(step, trip))));
  const steps = scopes.map(({ name }, step) => ({
    name,
    thread: ofStep(step, ({ thread, run }, row) => threads.indexOf(thread[row], run)),
    start: ofStep(step, ({ start }, row) => start[row]),
    elapsed: ofStep(step, ({ elapsed }, row) => elapsed[row]),
  }));
  const parts = scopes.flatMap(({ name }, step): Part[] => {
    const color = stepColor(step);
    return [
      { name: `before ${name}`, color, isFaint: true, sides: [column(({ waits }, trip) => waits[step][trip] || 0)] },
      { name: `in ${name}`, color, sides: [column(({ advances }, trip) => advances[step][trip] || 0)] },
    ];
  });
  return {
    name: journeyTitle(journey),
    caption: "Each bar is one frame's latency, in the order that they entered.",
    outline,
    sideNames: ['time'],
    frame: ofStep(0, ({ frame }, row) => frame[row]),
    frameRest: [...runs.values()].some(({ joined }) => joined.tables[0]?.frameRest)
      ? ofStep(0, ({ frameRest }, row) => frameRest?.[row] ?? 0)
      : undefined,
    thread: steps[0].thread,
    start: steps[0].start,
    metrics: [
      {
        name: ELAPSED,
        sides: [column(({ latency }, trip) => latency[trip])],
        median: journey.latency?.p50,
        r: null,
        isEstimate: false,
      },
    ],
    parts: parts.filter(({ sides }) => sides[0].some((ns) => ns > 0)),
    budgetNs: journey.late?.budgetNs,
    steps,
    runStarts: runStartsOf(tables),
    mediaMs: mediaTimesOf(scopes[0], tables),
    labels: labelColumnsOf(tables),
    details: detailsOf(tables, [], 0),
    queued: journey.slowest.flatMap(({ run, frame, queuedBehind }) =>
      queuedBehind === undefined ? [] : { run, frame, behind: queuedBehind },
    ),
  };
}
