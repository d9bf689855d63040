// A report as a page: the findings and their frames first, and the evidence folded below.
import { scopeTitle } from '../../analysis/scopes/call-rows.js';
import type { Finding } from '../../analysis/findings/finding.js';
import { DEFAULT_LIMIT } from '../../analysis/results/listing.js';
import type { Report } from '../../analysis/results/report-shape.js';
import type { ScopeReport } from '../../analysis/scopes/scope-report.js';
import { callsIn, Samples, stacksIn } from '../../analysis/stacks/samples.js';
import { runningStacks } from '../../analysis/stacks/stacks-report.js';
import { countCalls, type Recording, type ScopeData } from '../../recording/model.js';
import { answerPanels } from '../answer.js';
import type { Panel, Section } from '../document.js';
import { journeySection, journeyTitle, stallSection, threadNamer } from '../findings-document.js';
import { openCallSection, stacksSection } from '../function-tables.js';
import { deviceSection, gaugeSection, stageSection } from '../pipeline-document.js';
import { closingSections } from '../report-document.js';
import { byTimeLost, overviewTable, scopeSection } from '../scope-document.js';
import type { Link } from './data.js';
import { Explorer } from './explorer.js';
import { differentialFlame, flamePanel, plainFlame } from './flame-graph.js';
import { gaugeCharts, stageCharts } from './over-time.js';
import { DETAILED_SCOPES, overviewSections } from './overview.js';
import { journeyTrack, ScopeTracks, slowNsOf } from './report-tracks.js';
import { PageThreads, surroundingsOf } from './surroundings.js';

// A call's id, thread and start, and a few causes, stand beside its metrics.
const OTHER_COLUMNS = 6;
const COLUMNS_OF_STEP = 5;

/** Where a finding's frames are drawn. Those that never ended are in no chart, and those that never left only in the first step's. */
function linkOf({ code, scope, frames }: Finding, { journeys }: Report): Link | undefined {
  if (scope === null || frames.length === 0 || code === 'never-ended') return undefined;
  const journey = journeys.find(({ name }) => name === scope);
  const track = !journey ? scope : code === 'incomplete' ? journey.steps[0].name : journeyTitle(journey);
  return { to: 'frames', track, frames };
}

function scopeFlames(samples: Samples, scope: ScopeData, report: ScopeReport): Panel {
  const slowNs = slowNsOf(report);
  const slow = samples.calls.filter((call) => call.scope === scope && !call.isOpen && call.elapsed > slowNs);
  const ordinary = samples.ordinaryOf(scope, slowNs);
  return flamePanel([
    ...differentialFlame(
      {
        name: report.late ? 'late frames' : 'slow frames',
        stacks: stacksIn(slow.flatMap(({ parts }) => parts)),
        calls: slow.length,
      },
      { name: 'ordinary frames', stacks: stacksIn(ordinary), calls: callsIn(ordinary) },
    ),
    ...plainFlame('all frames', samples.stacksOfScope(scope)),
  ]);
}

function withPanel(section: Section, panelOf: () => Panel): Section {
  return section.panels.length === 0 ? section : { ...section, panels: [...section.panels, panelOf()] };
}

export function reportPage(report: Report, recording: Recording, limit = DEFAULT_LIMIT): Section[] {
  const [samples, explorer] = [Samples.of(recording), new Explorer()];
  const dataOf = new Map(report.scopes.map((scope, index) => [scope, recording.scopes[index]]));
  const ranked = byTimeLost(report.scopes);
  const isFound = (scope: ScopeReport): boolean =>
    report.findings.some((finding) => finding.scope === scopeTitle(scope));
  const detailed = ranked.flatMap((scope, rank) =>
    rank < DETAILED_SCOPES || isFound(scope) ? { scope, data: dataOf.get(scope) as ScopeData } : [],
  );

  const threads = new PageThreads(recording);
  const tracks = new ScopeTracks(samples, threads);
  explorer.addScopes(
    [recording],
    detailed.filter(({ scope }) => scope.metrics.elapsed),
    ({ scope, data }) => ({
      name: scopeTitle(scope),
      scopes: [data],
      values: countCalls(data) * (OTHER_COLUMNS + Object.values(scope.metrics).filter(Boolean).length),
    }),
    ({ scope, data }, [tables]) => tracks.of(data, scope, tables),
  );
  for (const journey of report.journeys) {
    const steps = journey.steps.flatMap(
      ({ name }) => recording.scopes.find((scope) => scope.name === name && scope.device === undefined) ?? [],
    );
    if (explorer.takeRoom(journeyTitle(journey), journey.frames * steps.length * COLUMNS_OF_STEP))
      explorer.add(journeyTrack(recording, threads, steps, journey));
  }

  const layout = { all: true, limit, nameOfThread: threadNamer(report) };
  return [
    explorer.section(
      answerPanels(report, { linkOf: (finding) => linkOf(finding, report) }),
      surroundingsOf(recording, threads),
    ),
    { ...openCallSection(report.openCalls, limit, layout.nameOfThread), isOpen: true },
    { ...withPanel(stageSection(report), () => stageCharts(recording)), isOpen: true },
    ...overviewSections(ranked.length, () => overviewTable(ranked)),
    ...detailed.map(({ scope, data }) => ({
      ...scopeSection(scope, layout, scopeFlames(samples, data, scope)),
      isOpen: ranked.length === 1,
    })),
    ...report.journeys.map(journeySection),
    stallSection(report, limit, true),
    withPanel(gaugeSection(report, true), () => gaugeCharts(recording)),
    deviceSection(report),
    withPanel(stacksSection(report.stacks, limit, true), () =>
      flamePanel(plainFlame('all threads, while they ran', runningStacks(samples))),
    ),
    ...closingSections(report, true),
  ];
}
