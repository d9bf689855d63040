// A report as a page: the answer, the run over time and the frames first, and the evidence folded below.
import { type ScopeData, scopeTitle } from '../../recording/scope-data.js';
import { DEFAULT_LIMIT } from '../../analysis/results/listing.js';
import type { Report } from '../../analysis/results/report-shape.js';
import type { ScopeReport } from '../../analysis/scopes/scope-report.js';
import { callsIn, Samples, stacksIn } from '../../analysis/stacks/samples.js';
import { runningStacks } from '../../analysis/stacks/stacks-report.js';
import type { Recording } from '../../recording/model.js';
import { answerPanels } from '../answer.js';
import type { Panel, Section } from '../document.js';
import { threadNamer } from '../shared-tables.js';
import { stallSection } from '../stalls-document.js';
import { journeySection } from '../journey-document.js';
import { openCallSection, stacksSection } from '../function-tables.js';
import { deviceSection, gaugeSection, stageSection } from '../pipeline-document.js';
import { closingSections } from '../report-document.js';
import { byTimeLost, overviewTable, scopeSection } from '../scope-document.js';
import { courseCharts } from './course-charts.js';
import { Explorer } from './explorer.js';
import { differentialFlame, flamePanel, heldFlame, plainFlame } from './flame-graph.js';
import { gaugeCharts, stageCharts } from './over-time.js';
import { DETAILED_SCOPES, overviewSections } from './overview.js';
import { linkOf, ReportTracks } from './report-tracks.js';
import { slowNsOf } from './scope-tracks.js';
import { PageThreads, surroundingsOf } from './surroundings.js';
import { workBar } from './work-bar.js';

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
  for (const track of new ReportTracks(report, detailed, samples, threads).all()) explorer.add(track);

  const layout = { all: true, limit, nameOfThread: threadNamer(report) };
  return [
    explorer.section(
      answerPanels(report, { linkOf: (finding) => linkOf(finding, report), workPanel: workBar(report) }),
      surroundingsOf(recording, threads),
      courseCharts(report),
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
    ...closingSections(report, true, [flamePanel(heldFlame(samples))]),
  ];
}
