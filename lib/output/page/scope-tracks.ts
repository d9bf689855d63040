// A scope's calls as the page's charts take them. Every bar is one real call: no runs are folded.
import { type ScopeData, scopeTitle } from '../../recording/scope-data.js';
import { callAt } from '../../analysis/paths/call.js';
import { causeValues } from '../../analysis/paths/cause-columns.js';
import { slowAboveNs } from '../../analysis/paths/yardsticks.js';
import { ELAPSED, type JoinedRun } from '../../analysis/scopes/passes.js';
import type { ScopeReport } from '../../analysis/scopes/scope-report.js';
import type { Samples } from '../../analysis/stacks/samples.js';
import { stacksOfCall } from '../../analysis/stacks/stacks-report.js';
import { concatenated, partitionPoint } from '../../base/collections.js';
import { counted } from '../../base/words.js';
import { causeColumn, CAUSES } from '../../protocol/causes.js';
import type { CallTable } from '../../recording/tables.js';
import type { Part, Track } from './data.js';
import { detailsOf, firstRowOf, labelColumnsOf, mediaTimesOf, runStartsOf } from './details.js';
import { overallR } from './explorer.js';
import { countNodes, plainFlame } from './flame-graph.js';
import type { PageThreads } from './surroundings.js';

// `flames` limits a scope's graphs of single frames. `nodes` limits their boxes on a page, and `pieces` the bars of a
// page's waterfalls.
const MOST = { flames: 500, nodes: 200_000, pieces: 40_000 };

export const slowNsOf = ({ late, metrics }: ScopeReport): number => late?.budgetNs ?? slowAboveNs(metrics.elapsed);

/** The column with the time of the later pass that counted an event. No metric has such a name. */
const ownElapsedColumn = (event: string): string => `\0${event}`;

/** A run's first pass, with the columns of the others. */
export function withLaterPasses({ first, values, ownElapsed }: JoinedRun): CallTable {
  const columns = new Map(first.columns);
  for (const [name, elapsed] of ownElapsed)
    columns.set(name, { values: values.get(name) as Float64Array }).set(ownElapsedColumn(name), { values: elapsed });
  return { ...first, columns };
}

export class ScopeTracks {
  #nodesLeft = MOST.nodes;

  constructor(
    readonly samples: Samples,
    readonly threads: PageThreads,
    /** How many scopes share the page. */
    readonly scopes: number,
  ) {}

  #keptOf(scope: ScopeData): Samples['calls'] {
    return this.samples.calls
      .filter((call) => call.scope === scope && !call.isOpen)
      .sort((a, b) => b.elapsed - a.elapsed);
  }

  /** The calls that may get a flame graph. */
  sampled(scope: ScopeData): Samples['calls'] {
    return this.#keptOf(scope).slice(0, MOST.flames);
  }

  /** The slowest calls come first, for as long as there is room. */
  #flamesOf(scope: ScopeData, tables: CallTable[]): Pick<Track, 'flames' | 'whyNoFlame'> {
    if (scope.kind !== 'frames') return {};
    if (this.samples.isEmpty)
      return { whyNoFlame: 'This recording has no stacks. framescope run and record --stacks take them.' };
    const kept = this.#keptOf(scope);
    const flames: Track['flames'] = {};
    let drawn = 0;
    for (const { run, thread, index, start } of kept.slice(0, MOST.flames)) {
      if (this.#nodesLeft <= 0) break;
      drawn++;
      const position = tables.findIndex((table) => table.run === run);
      const row = position < 0 ? -1 : rowOfCall(tables[position], thread, index, start);
      if (row < 0) continue;
      for (const flame of plainFlame('This frame', stacksOfCall(this.samples, callAt(scope, tables[position], row)))) {
        flames[firstRowOf(tables, position) + row] = flame;
        this.#nodesLeft -= countNodes(flame);
      }
    }
    const whyNoFlame =
      drawn < kept.length
        ? `The page has room for the samples of this scope's ${counted(drawn, 'slowest frame')}. --since and --until give a page of a shorter stretch.`
        : "This frame has no samples of its own. Only slow frames keep theirs, and the others' are in the scope's flame graph.";
    return { flames, whyNoFlame };
  }

  /** `runs` has one table for each run. */
  of(scope: ScopeData, report: ScopeReport, runs: CallTable[]): Track {
    const column = (of: (run: CallTable) => ArrayLike<number> | undefined, lacking = NaN): Float64Array =>
      concatenated(runs.map((run) => of(run) ?? new Float64Array(run.length).fill(lacking)));
    const metrics = Object.entries(report.metrics).flatMap(([name, stats]) => {
      if (!stats) return [];
      const ownElapsed = ownElapsedColumn(name);
      return {
        name,
        sides: [column(({ elapsed, columns }) => (name === ELAPSED ? elapsed : columns.get(name)?.values))],
        ownElapsed: runs.some(({ columns }) => columns.has(ownElapsed))
          ? [column(({ elapsed, columns }) => columns.get(ownElapsed)?.values ?? elapsed)]
          : undefined,
        median: stats.p50,
        r: overallR(report.correlations, name),
        isEstimate: Object.hasOwn(report.estimates, name),
      };
    });
    const causes = runs.some((run) => run.causes) ? CAUSES.filter((cause) => report.causes?.[cause]) : [];
    const parts = causes.map((cause): Part => ({
      name: cause,
      color: cause,
      isEstimate: Object.hasOwn(report.estimates, causeColumn(cause)),
      sides: [column((run) => (run.causes || cause !== 'unknown' ? causeValues(run, cause) : run.elapsed), 0)],
    }));
    return {
      name: scopeTitle(report),
      caption: `Each bar is one call, in the order that they began${runs.length > 1 ? ', run after run' : ''}.`,
      sideNames: ['time'],
      frame: column(({ frame }) => frame),
      frameRest: runs.some(({ frameRest }) => frameRest) ? column(({ frameRest }) => frameRest, 0) : undefined,
      thread: column(({ thread, run }) => Float64Array.from(thread, (each) => this.threads.indexOf(each, run))),
      start: column(({ start }) => start),
      metrics: metrics.sort((a, b) => Number(b.name === ELAPSED) - Number(a.name === ELAPSED)),
      parts,
      budgetNs: report.late?.budgetNs,
      runStarts: runStartsOf(runs),
      index: runs.some(({ isSpan }) => isSpan) ? column(({ call }) => call) : undefined,
      mediaMs: mediaTimesOf(scope, runs),
      labels: labelColumnsOf(runs),
      details: detailsOf(runs, report.slowest, MOST.pieces / this.scopes),
      ...this.#flamesOf(scope, runs),
    };
  }
}

/** A profile's start is rounded separately from its call's, so the search begins a little earlier. */
function rowOfCall(table: CallTable, thread: number, index: number, startNs: number): number {
  for (let row = partitionPoint(table.length, (each) => table.start[each] < startNs - 1e6); row < table.length; row++)
    if (table.thread[row] === thread && table.call[row] === index) return row;
  return -1;
}
