// A report's calls and journeys as the page's charts take them. Every bar is one real call: no runs are folded.
import { scopeTitle } from '../../analysis/scopes/call-rows.js';
import { reportSteps } from '../../analysis/paths/steps.js';
import { callAt, pathAt } from '../../analysis/paths/call.js';
import { causeValues } from '../../analysis/paths/cause-columns.js';
import { slowAboveNs } from '../../analysis/paths/yardsticks.js';
import { joinJourney } from '../../analysis/paths/journeys/join.js';
import type { JourneyReport } from '../../analysis/paths/journeys/journey.js';
import { Trips } from '../../analysis/paths/journeys/trips.js';
import { threadNamesOf } from '../../analysis/compare/match.js';
import { ELAPSED, type JoinedRun, joinedRuns } from '../../analysis/scopes/passes.js';
import type { ScopeReport } from '../../analysis/scopes/scope-report.js';
import type { Samples } from '../../analysis/stacks/samples.js';
import { stacksOfCall } from '../../analysis/stacks/stacks-report.js';
import { concatenated, partitionPoint, sumBy } from '../../base/collections.js';
import { largestRows } from '../../base/select.js';
import { labelWords } from '../../protocol/labels.js';
import { counted } from '../../base/words.js';
import { causeColumn, CAUSES } from '../../protocol/causes.js';
import type { Recording, ScopeData } from '../../recording/model.js';
import type { CallTable } from '../../recording/tables.js';
import { journeyTitle } from '../findings-document.js';
import { stepColor, type Part, type Track } from './data.js';
import { overallR } from './explorer.js';
import { countNodes, plainFlame } from './flame-graph.js';
import type { PageThreads } from './surroundings.js';

// The flame graphs of single frames: how many a scope may have, and how many boxes a page.
const MOST = { flames: 500, nodes: 200_000 };

export const slowNsOf = ({ late, metrics }: ScopeReport): number => late?.budgetNs ?? slowAboveNs(metrics.elapsed);

/** So many calls of each run have their labels and their longest steps on the page. */
const DETAILED = { calls: 2000, steps: 10 };

function detailsOf(tables: CallTable[]): Track['details'] {
  const details: Track['details'] = {};
  tables.forEach((table, position) => {
    const firstRow = sumBy(tables.slice(0, position), ({ length }) => length);
    for (const row of (table.labels ?? table.trails) ? largestRows(table.elapsed, DETAILED.calls) : []) {
      const steps = reportSteps(pathAt(table, row)?.steps ?? []).slice(0, DETAILED.steps);
      details[firstRow + row] = {
        labels: Object.entries(table.labels?.[row] ?? {}),
        steps: steps.map(({ name, labels, cause, elapsed }) => [
          `${name} ${labelWords(labels)}`.trim(),
          cause,
          elapsed,
        ]),
      };
    }
  });
  return details;
}

export class ScopeTracks {
  #nodesLeft = MOST.nodes;

  constructor(
    readonly samples: Samples,
    readonly threads: PageThreads,
  ) {}

  /** The slowest calls come first, for as long as there is room. */
  #flamesOf(scope: ScopeData, tables: CallTable[]): Pick<Track, 'flames' | 'whyNoFlame'> {
    if (scope.kind !== 'frames') return {};
    if (this.samples.isEmpty)
      return { whyNoFlame: 'This recording has no stacks. framescope run and record --stacks take them.' };
    const kept = this.samples.calls
      .filter((call) => call.scope === scope && !call.isOpen)
      .sort((a, b) => b.elapsed - a.elapsed);
    const flames: Track['flames'] = {};
    let drawn = 0;
    for (const { run, thread, index, start } of kept.slice(0, MOST.flames)) {
      if (this.#nodesLeft <= 0) break;
      drawn++;
      const position = tables.findIndex((table) => table.run === run);
      const row = position < 0 ? -1 : rowOfCall(tables[position], thread, index, start);
      if (row < 0) continue;
      for (const flame of plainFlame('This frame', stacksOfCall(this.samples, callAt(scope, tables[position], row)))) {
        flames[sumBy(tables.slice(0, position), ({ length }) => length) + row] = flame;
        this.#nodesLeft -= countNodes(flame.root);
      }
    }
    const whyNoFlame =
      drawn < kept.length
        ? `The page has room for the samples of this scope's ${counted(drawn, 'slowest frame')}. --since and --until give a page of a shorter stretch.`
        : "This frame has no samples of its own. Only slow frames keep theirs, and the others' are in the scope's flame graph.";
    return { flames, whyNoFlame };
  }

  of(scope: ScopeData, report: ScopeReport, tables: CallTable[]): Track {
    const runs = joinedRuns(tables, threadNamesOf(this.samples.recording));
    const column = (of: (run: JoinedRun) => ArrayLike<number> | undefined, lacking = NaN): Float64Array =>
      concatenated(runs.map((run) => of(run) ?? new Float64Array(run.first.length).fill(lacking)));
    const metrics = Object.entries(report.metrics).flatMap(([name, stats]) => {
      if (!stats) return [];
      const isLaterPass = runs.some(({ ownElapsed }) => ownElapsed.has(name));
      return {
        name,
        sides: [column(({ values }) => values.get(name))],
        ownElapsed: isLaterPass
          ? [column(({ ownElapsed, first }) => ownElapsed.get(name) ?? first.elapsed)]
          : undefined,
        median: stats.p50,
        r: overallR(report.correlations, name),
        isEstimate: Object.hasOwn(report.estimates, name),
      };
    });
    const causes = runs.some(({ first }) => first.causes) ? CAUSES.filter((cause) => report.causes?.[cause]) : [];
    const parts = causes.map((cause): Part => ({
      name: cause,
      color: cause,
      isEstimate: Object.hasOwn(report.estimates, causeColumn(cause)),
      sides: [
        column(({ first }) => (first.causes || cause !== 'unknown' ? causeValues(first, cause) : first.elapsed), 0),
      ],
    }));
    return {
      name: scopeTitle(report),
      caption: `Each bar is one call, in the order that they began${runs.length > 1 ? ', run after run' : ''}.`,
      sideNames: ['time'],
      frame: column(({ frame }) => frame),
      frameRest: runs.some(({ frameRest }) => frameRest) ? column(({ frameRest }) => frameRest, 0) : undefined,
      thread: column(({ thread, first }) => Float64Array.from(thread, (each) => this.threads.indexOf(each, first.run))),
      start: column(({ first }) => first.start),
      metrics: metrics.sort((a, b) => Number(b.name === ELAPSED) - Number(a.name === ELAPSED)),
      parts,
      budgetNs: report.late?.budgetNs,
      slowNs: slowNsOf(report),
      details: detailsOf(runs.map(({ first }) => first)),
      ...this.#flamesOf(
        scope,
        runs.map(({ first }) => first),
      ),
    };
  }
}

/** A profile's start was rounded by itself, so the search begins a little before it. */
function rowOfCall(table: CallTable, thread: number, index: number, startNs: number): number {
  for (let row = partitionPoint(table.length, (each) => table.start[each] < startNs - 1e6); row < table.length; row++)
    if (table.thread[row] === thread && table.call[row] === index) return row;
  return -1;
}

export function journeyTrack(
  recording: Recording,
  threads: PageThreads,
  scopes: ScopeData[],
  journey: JourneyReport,
): Track {
  const runs = joinJourney(recording, scopes).map((joined) => new Trips(joined));
  const column = (of: (trips: Trips) => Float64Array): Float64Array => concatenated(runs.map(of));
  const ofStep = (step: number, of: (table: CallTable, row: number) => number): Float64Array =>
    column((trips) =>
      trips.latency.map((_, trip) => {
        if (Number.isNaN(trips.startOf(step, trip))) return NaN;
        return of(...trips.placeOf(step, trip));
      }),
    );
  const steps = scopes.map(({ name }, step) => ({
    name,
    thread: ofStep(step, ({ thread, run }, row) => threads.indexOf(thread[row], run)),
    start: ofStep(step, ({ start }, row) => start[row]),
    elapsed: ofStep(step, ({ elapsed }, row) => elapsed[row]),
  }));
  const parts = scopes.flatMap(({ name }, step): Part[] => {
    const color = stepColor(step);
    return [
      {
        name: `before ${name}`,
        color,
        isFaint: true,
        sides: [column(({ waits }) => waits[step].map((ns) => ns || 0))],
      },
      { name: `in ${name}`, color, sides: [column(({ advances }) => advances[step].map((ns) => ns || 0))] },
    ];
  });
  return {
    name: journeyTitle(journey),
    caption: "Each bar is one frame's latency, in the order that they entered.",
    sideNames: ['time'],
    frame: ofStep(0, ({ frame }, row) => frame[row]),
    frameRest: runs.some(({ joined }) => joined.tables[0]?.frameRest)
      ? ofStep(0, ({ frameRest }, row) => frameRest?.[row] ?? 0)
      : undefined,
    thread: steps[0].thread,
    start: steps[0].start,
    metrics: [
      {
        name: ELAPSED,
        sides: [column(({ latency }) => latency)],
        median: journey.latency?.p50,
        r: null,
        isEstimate: false,
      },
    ],
    parts: parts.filter(({ sides }) => sides[0].some((ns) => ns > 0)),
    budgetNs: journey.late?.budgetNs,
    slowNs: journey.late?.budgetNs ?? slowAboveNs(journey.latency),
    steps,
  };
}
