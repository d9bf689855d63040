import { getOrAdd, sumBy } from '../../base/collections.js';
import type { Warning } from '../../base/warnings.js';
import type { JourneyData, Recording } from '../../recording/model.js';
import { countCalls, type ScopeData } from '../../recording/scope-data.js';
import type { ThreadData } from '../../recording/thread-data.js';
import { threadNamesOf } from '../compare/match.js';
import { isOfLimit } from '../findings/finding.js';
import { makeFindings } from '../findings/findings.js';
import { reportLimit, tellLimit } from '../findings/limit-words.js';
import { candidateJourneys, isBorneOut } from '../paths/journeys/inferred.js';
import { journeysOf, usableSteps } from '../paths/journeys/join.js';
import { type ExplainedJourney, explainJourney, type JourneyReport } from '../paths/journeys/journey.js';
import { attributeLostTime } from '../paths/lost-time.js';
import { NestedCalls } from '../paths/nested-calls.js';
import { reportStall, Stalls } from '../paths/stalls.js';
import { inBuckets } from '../scopes/buckets.js';
import { BudgetChoice, type Budgets } from '../scopes/budgets.js';
import { isKept, reportCadence } from '../scopes/cadence.js';
import { CallExtents } from '../scopes/call-extents.js';
import { reportOpenCalls } from '../scopes/open-calls.js';
import { findCadences } from '../scopes/paced-scopes.js';
import { Pauses } from '../scopes/pauses.js';
import { needsMatching, type ReportContext, ScopeReporter } from '../scopes/scope-report.js';
import { approximationWarnings, noCallsWarnings, recordingWarnings } from '../scopes/scope-warnings.js';
import { Samples } from '../stacks/samples.js';
import { reportStacks } from '../stacks/stacks-report.js';
import { valuesToHold } from '../stats/distribution.js';
import { findBusiest, reportChildren } from '../whole-run/children.js';
import { reportCourse } from '../whole-run/course.js';
import { FrameRates } from '../whole-run/frame-rates.js';
import { GaugeTotals } from '../whole-run/gauges.js';
import { JobKinds } from '../whole-run/job-kinds.js';
import { findLimit } from '../whole-run/limit.js';
import { MediaTimes } from '../whole-run/media-times.js';
import { MemoryCourses } from '../whole-run/memory-frames.js';
import { reportMemory } from '../whole-run/memory.js';
import { Queues } from '../whole-run/queues.js';
import { sliceRuns } from '../whole-run/slices.js';
import { StageTotals, unseenStages, reportBusiest } from '../whole-run/stages.js';
import { summarize } from '../whole-run/summary.js';
import { ThreadWork } from '../whole-run/thread-work.js';
import { distinctThreads } from '../whole-run/threads.js';
import { leadingWork, reportWork } from '../whole-run/work.js';
import { DEFAULT_LIMIT } from './listing.js';
import { remarksOn } from './remarks.js';
import type { Report, ThreadReport } from './report-shape.js';
import { wrapWarnings } from './wraps.js';

const MOST_STALLS = 1000;
// How many long calls are held until it is known which are slow: in all, and the bounds for one scope.
const LONG_CALLS = { all: 100_000, least: 1000, most: 10_000 };

export interface ReportOptions {
  /** In place of the declared budgets. */
  budgetMs?: Budgets;
  /** In place of the declared periods. */
  everyMs?: Budgets;
  /** The steps of one more journey. */
  journey?: readonly string[];
  /** How many slowest frames are listed. 10 by default. */
  limit?: number;
}

const reportThread = ({ tid, name, cpuNs, cpuIsLowerBound, pid, run }: ThreadData): ThreadReport => ({
  tid,
  name,
  cpuNs,
  cpuIsLowerBound,
  pid,
  run,
});

interface Journeys {
  reports: JourneyReport[];
  /** The journeys that can make findings. An inferred one can only if it has a budget. */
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
  return {
    recording,
    pauses: new Pauses(recording),
    samples: Samples.of(recording),
    nested: new NestedCalls(recording, limit),
    threadNames: threadNamesOf(recording),
    mostHeld: valuesToHold(sumBy(scopes, countCalls), scopes.length),
    mostLongCalls: Math.min(LONG_CALLS.most, Math.max(LONG_CALLS.least, Math.floor(LONG_CALLS.all / scopes.length))),
    limit,
  };
}

export function makeReport(
  recording: Recording,
  { budgetMs, everyMs, journey, limit = DEFAULT_LIMIT }: ReportOptions = {},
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
  const [extents, jobKinds, media] = [new CallExtents(recording), new JobKinds(context.samples), new MediaTimes()];
  const threads = distinctThreads(recording);
  const slices = sliceRuns(recording, threads);
  const [queues, memory, rates] = [new Queues(recording, slices), new MemoryCourses(recording), new FrameRates(slices)];

  for (const portion of recording.read([...recording.scopes, ...recording.stages, ...recording.gauges])) {
    for (const [scope, table] of portion.calls) {
      reporterOf(scope).addCalls(table);
      if (scope.kind === 'frames') allStalls.add(scope, table);
      for (const totals of [extents, jobKinds, media, queues, rates]) totals.add(scope, table);
    }
    context.nested.add(portion);
    memory.add(portion);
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
  const cadences = findCadences(recording, finished, everyMs, allStalls);
  for (const [scope, cadence] of cadences) scopes[recording.scopes.indexOf(scope)].cadence = reportCadence(cadence);
  const [stages, gauges] = [stageTotals.finish(), gaugeTotals.finish()];
  const busiest = findBusiest(recording, stages);
  const allStats = [...scopes.flatMap(({ metrics }) => Object.values(metrics)), ...gauges.map(({ stats }) => stats)];
  const { samples } = context;
  const [sampled, ofThreads] = [reportStacks(samples), new ThreadWork(samples, jobKinds, threads, slices)];
  const work = reportWork(recording, ofThreads);
  const { summary, elapsedNs, mainScope } = summarize({
    recording,
    slices,
    scopes: finished,
    extents,
    media,
    gauges,
    work,
  });
  const explained = Array.from(finished.values(), (each) => each.explained);
  const keepsTime = cadences.size > 0 && [...cadences.values()].every(isKept);
  const whole = { recording, slices, queues, scopes: explained, stages, bottlenecks: busiest, keepsTime };
  const found = findLimit(whole);
  const told = tellLimit(whole, found, ofThreads, samples);
  const evidence = {
    recording,
    scopes: finished,
    journeys: journeys.judged,
    stalls: allStalls,
    samples,
    cadences,
    extents,
    slices,
    queues,
    limit: found,
    elapsedNs,
  };
  const findings = makeFindings({
    ...evidence,
    whole,
    told,
    work,
    memory,
    mainScope,
    lost: attributeLostTime(evidence, stalls),
  });
  const report: Report = {
    window: recording.window,
    gaps: recording.gaps.length > 0 ? recording.gaps : undefined,
    summary,
    limit: reportLimit(told, findings.find(isOfLimit)?.gain),
    findings,
    remarks: [],
    scopes,
    journeys: journeys.reports,
    stalls: stalls.slice(0, Math.max(limit, MOST_STALLS)).map((stall) => reportStall(samples, stall)),
    openCalls: reportOpenCalls(samples),
    stacks: sampled.report,
    stages,
    ...reportBusiest(busiest),
    gauges,
    devices: recording.devices,
    work,
    memory: reportMemory(memory, samples, mainScope),
    overTime: reportCourse({
      slices,
      components: leadingWork(work, sampled.report !== undefined),
      ofThreads,
      memory,
      frames: mainScope && rates.of(mainScope),
    }),
    threads: threads.filter(({ inChild }) => !inChild).map(reportThread),
    processes: recording.processes,
    children: reportChildren(recording),
    warnings: [
      ...recordingWarnings(recording),
      ...wrapWarnings(recording),
      ...journeys.warnings,
      ...sampled.warnings,
      ...unseenStages(recording, stages),
      ...(scopes.length + stages.length + recording.children.length === 0 ? noCallsWarnings(recording) : []),
      ...approximationWarnings([...allStats, ...scopes.flatMap(({ whatIf }) => whatIf)]),
    ],
  };
  return { ...report, remarks: remarksOn(report, evidence) };
}
