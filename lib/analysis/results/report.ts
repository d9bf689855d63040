import { getOrAdd, groupBy, sumBy } from '../../base/collections.js';
import type { Warning } from '../../base/warnings.js';
import {
  countCalls,
  type DeviceFit,
  type Gap,
  isExcerpt,
  type JourneyData,
  type ProcessData,
  type Recording,
  type ScopeData,
} from '../../recording/model.js';
import type { Window } from '../../recording/window.js';
import { inBuckets } from '../scopes/buckets.js';
import { BudgetChoice, type Budgets } from '../scopes/budgets.js';
import { OtherThreads } from '../paths/other-threads.js';
import { reportStall, type StallReport, Stalls } from '../paths/stalls.js';
import { type ChildReport, findLimits, reportChildren } from '../whole-run/children.js';
import { valuesToHold } from '../stats/distribution.js';
import { makeFindings } from '../findings/findings.js';
import type { Finding } from '../findings/loss-finding.js';
import { OneThreadCodecs } from '../findings/one-thread.js';
import { type GaugeReport, GaugeTotals } from '../whole-run/gauges.js';
import { candidateJourneys, isBorneOut } from '../paths/journeys/inferred.js';
import { journeysOf, usableSteps } from '../paths/journeys/join.js';
import { type ExplainedJourney, explainJourney, type JourneyReport } from '../paths/journeys/journey.js';
import { DEFAULT_LIMIT } from './listing.js';
import { threadNamesOf } from '../compare/match.js';
import { LatestStarts, type OpenCall, reportOpenCalls } from '../scopes/open-calls.js';
import { Pauses } from '../scopes/pauses.js';
import { needsMatching, type ReportContext, type ScopeReport, ScopeReporter } from '../scopes/scope-report.js';
import { approximationWarnings, noCallsWarnings, recordingWarnings } from '../scopes/scope-warnings.js';
import { Samples } from '../stacks/samples.js';
import { reportStacks, type StacksReport } from '../stacks/stacks-report.js';
import { type StageReport, StageTotals, unseenStages } from '../whole-run/stages.js';
import { wrapWarnings } from './wraps.js';

const MOST_STALLS = 1000;
// How many long calls are held until it is known which are slow: in all, and the bounds for one scope.
const LONG_CALLS = { all: 100_000, least: 1000, most: 10_000 };

export interface ReportOptions {
  /** In place of the declared budgets. */
  budgetMs?: Budgets;
  /** The steps of one more journey. */
  journey?: readonly string[];
  /** How many slowest frames are listed. 10 by default. */
  limit?: number;
}

export interface ThreadReport {
  tid: number | null;
  name: string;
  cpuNs: number | null;
  cpuIsLowerBound: boolean;
  pid: number | null;
  run: number;
}

export interface Report {
  /** Present if only a part of the recording was read. */
  window?: Window;
  /** Present if a rolling capture has let some stretches go. They count from their run's start. */
  gaps?: Gap[];
  /** At most five. Frames that never ended or never left come first, then the most time lost. */
  findings: Finding[];
  scopes: ScopeReport[];
  journeys: JourneyReport[];
  /** Longest first. */
  stalls: StallReport[];
  /** The calls that had not ended. At most 1,000, longest first. */
  openCalls: OpenCall[];
  stacks?: StacksReport;
  stages: StageReport[];
  gauges: GaugeReport[];
  devices: DeviceFit[];
  /** A stage, or `node` for the program's own side of its children's pipes. */
  bottleneck: string | null;
  /** Stages that are about equally busy, so that none alone is the bottleneck. */
  tiedStages: string[];
  threads: ThreadReport[];
  processes: ProcessData[];
  /** Under the preload. At most 1,000, most CPU time first. */
  children: ChildReport[];
  warnings: Warning[];
}

function reportThreads(recording: Recording): ThreadReport[] {
  const { threads } = recording;
  const firstPass = new Map<number, number>();
  for (const { run, pass } of threads) firstPass.set(run, Math.min(pass, firstPass.get(run) ?? pass));
  // Two versions of framescope in one process each list its threads.
  const listed = groupBy(
    // A thread without time in a window may not have lived then.
    threads.filter(
      ({ run, pass, pid, cpuNs }) => pid !== null && pass === firstPass.get(run) && (!isExcerpt(recording) || cpuNs),
    ),
    ({ run, pid, tid }) => `${run} ${pid} ${tid}`,
  );
  return [...listed.values()]
    .map((alike) => alike.find(({ named }) => named) ?? alike[0])
    .map(({ tid, name, cpuNs, cpuIsLowerBound, pid, run }) => ({ tid, name, cpuNs, cpuIsLowerBound, pid, run }));
}

interface Journeys {
  reports: JourneyReport[];
  /** Those that make findings. Nobody has said that the latency of an inferred one matters, unless it has a budget. */
  judged: ExplainedJourney[];
  warnings: Warning[];
}

function explainJourneys(
  recording: Recording,
  journeys: JourneyData[],
  budgets: BudgetChoice,
  limit: number,
): Journeys {
  const warnings: Warning[] = [];
  const explained = journeys.flatMap((journey) => {
    const scopes = usableSteps(recording, journey, warnings);
    return scopes
      ? explainJourney(recording, journey.name, scopes, budgets.nsOf(journey.name, journey.budgetMs), limit)
      : [];
  });
  const inferred = candidateJourneys(
    recording,
    explained.flatMap(({ scopes }) => scopes),
  )
    .map(([name, scopes]) => explainJourney(recording, name, scopes, budgets.nsOf(name, undefined, true), limit))
    .filter(isBorneOut);
  return {
    reports: [...explained, ...inferred].map(({ report }) => report),
    judged: [...explained, ...inferred.filter(({ report }) => report.late)],
    warnings: [...warnings, ...explained.flatMap((journey) => journey.warnings)],
  };
}

function contextOf(recording: Recording, limit: number): ReportContext {
  const { scopes } = recording;
  const pauses = new Pauses(recording);
  return {
    recording,
    pauses,
    samples: Samples.of(recording),
    others: new OtherThreads(recording, pauses),
    threadNames: threadNamesOf(recording),
    mostHeld: valuesToHold(sumBy(scopes, countCalls), scopes.length),
    mostLongCalls: Math.min(LONG_CALLS.most, Math.max(LONG_CALLS.least, Math.floor(LONG_CALLS.all / scopes.length))),
    limit,
  };
}

export function makeReport(
  recording: Recording,
  { budgetMs, journey, limit = DEFAULT_LIMIT }: ReportOptions = {},
): Report {
  const toMatch = inBuckets([recording], recording.scopes.filter(needsMatching), (scope) => [scope]);
  const allJourneys = journeysOf(recording, journey);
  const budgets = new BudgetChoice(budgetMs, [
    ...[...recording.scopes, ...allJourneys].map(({ name }) => name),
    ...candidateJourneys(recording, []).map(([name]) => name),
  ]);
  const journeys = explainJourneys(recording, allJourneys, budgets, limit);
  const [context, allStalls] = [contextOf(recording, limit), new Stalls(recording)];
  const reporters = new Map<ScopeData, ScopeReporter>();
  const reporterOf = (scope: ScopeData): ScopeReporter =>
    getOrAdd(
      reporters,
      scope,
      () =>
        new ScopeReporter(context, scope, budgets.nsOf(scope.name, scope.declared?.budgetMs, scope.kind === 'range')),
    );
  const [stageTotals, gaugeTotals] = [new StageTotals(recording.stages), new GaugeTotals(recording.gauges)];
  const [codecs, latestStarts] = [new OneThreadCodecs(recording), new LatestStarts(recording)];

  for (const portion of recording.read([...recording.scopes, ...recording.stages, ...recording.gauges])) {
    for (const [scope, table] of portion.calls) {
      reporterOf(scope).addCalls(table);
      if (scope.kind === 'frames') allStalls.add(scope, table);
      codecs.add(scope, table);
      latestStarts.add(table);
    }
    for (const [stage, table] of portion.intervals) stageTotals.add(stage, table);
    for (const [gauge, table] of portion.gauges) gaugeTotals.add(gauge, table);
  }
  const finished = new Map<ScopeData, ReturnType<ScopeReporter['finish']>>();
  for (const { item: scope, tables, mostHeld: held, isLast } of toMatch) {
    reporterOf(scope).addFrames(tables[0], held);
    // Finishing lets the columns go before the next scope's are read.
    if (isLast) finished.set(scope, reporterOf(scope).finish());
  }

  const scopes = recording.scopes.map((scope) => getOrAdd(finished, scope, () => reporterOf(scope).finish()).report);
  const stalls = allStalls.finish(context.samples);
  const [stages, gauges] = [stageTotals.finish(), gaugeTotals.finish()];
  const busiest = findLimits(recording, stages);
  const allStats = [...scopes.flatMap(({ metrics }) => Object.values(metrics)), ...gauges.map(({ stats }) => stats)];
  const { others, samples } = context;
  const sampled = reportStacks(samples);
  return {
    window: recording.window,
    gaps: recording.gaps.length > 0 ? recording.gaps : undefined,
    findings: makeFindings(
      { recording, scopes: finished, journeys: journeys.judged, stalls: allStalls, others, samples },
      stalls,
      codecs,
      latestStarts,
    ),
    scopes,
    journeys: journeys.reports,
    stalls: stalls.slice(0, Math.max(limit, MOST_STALLS)).map((stall) => reportStall(samples, stall)),
    openCalls: reportOpenCalls(samples),
    stacks: sampled.report,
    stages,
    bottleneck: busiest.length === 1 ? busiest[0] : null,
    tiedStages: busiest.length > 1 ? busiest : [],
    gauges,
    devices: recording.devices,
    threads: reportThreads(recording),
    processes: recording.processes,
    children: reportChildren(recording),
    warnings: [
      ...recordingWarnings(recording),
      ...wrapWarnings(recording),
      ...journeys.warnings,
      ...sampled.warnings,
      ...unseenStages(recording, stages),
      ...(scopes.length + stages.length === 0 ? noCallsWarnings(recording) : []),
      ...approximationWarnings([...allStats, ...scopes.flatMap(({ whatIf }) => whatIf)]),
    ],
  };
}
