// The charts of the whole run over time: cores, memory and frames a second.
import { PART_NAMES } from '../../analysis/findings/memory-words.js';
import type { Report } from '../../analysis/results/report-shape.js';
import type { CourseStep } from '../../analysis/whole-run/course.js';
import { workTitle } from '../../analysis/whole-run/work.js';
import { sumBy } from '../../base/collections.js';
import { MEMORY_PARTS } from '../../protocol/memory.js';
import { countRuns } from '../../recording/tables.js';
import { REST_OF_WORK } from '../work-document.js';
import type { OverTime, TimeChart } from './data.js';
import { embedded } from './embedded.js';
import { type Html, markup } from './html.js';

// A run with fewer steps gets no charts, since they could show no change.
const LEAST_STEPS = 2;
// The axis reaches at most this many times the cores in use, or a large machine's chart would look flat.
const MOST_HEADROOM = 4;

const columnOf = (steps: CourseStep[], valueOf: (step: CourseStep) => number | undefined): Float64Array =>
  Float64Array.from(steps, (step) => valueOf(step) ?? NaN);

function coresChart({ overTime: { components }, work, summary }: Report, steps: CourseStep[]): TimeChart {
  const named = components.map((component, at) => ({
    name: workTitle(component, work),
    color: { name: component.name, kind: component.kind },
    values: columnOf(steps, ({ coresByComponent }) => coresByComponent[at]),
  }));
  const rest: TimeChart['lines'][number] = {
    name: named.length > 0 ? REST_OF_WORK : 'cores',
    color: named.length > 0 ? { name: REST_OF_WORK, kind: 'other' } : 'time',
    values: columnOf(steps, ({ cores, coresByComponent }) =>
      Math.max(0, cores - sumBy(coresByComponent, (own) => own)),
    ),
  };
  const { allowed, quota = Infinity } = summary.cores;
  const top = Math.min(allowed ?? 1, quota, MOST_HEADROOM * Math.max(1, ...steps.map(({ cores }) => cores)));
  return { title: 'Cores in use', unit: 'count', lines: [...named, rest], top };
}

function memoryChart({ memory }: Report, steps: CourseStep[]): TimeChart | [] {
  // The parts that hardly change are stacked at the bottom, where they do not distort the others.
  const lines = MEMORY_PARTS.toReversed()
    .filter((part) => steps.some((step) => step.memory?.[part] !== undefined))
    .map((part) => ({
      name: PART_NAMES[part],
      color: `memory-${part}`,
      values: columnOf(steps, (step) => step.memory?.[part]),
      isTerm: true,
    }));
  const isAlone = countRuns(memory.processes) === memory.processes.length;
  return lines.length > 0
    ? { title: isAlone ? 'Memory' : 'Memory of the largest Node process', unit: 'bytes', lines }
    : [];
}

function framesChart({ summary: { scope, noun } }: Report, steps: CourseStep[]): TimeChart | [] {
  if (scope === undefined) return [];
  const title = noun ? `${noun[0].toUpperCase()}${noun.slice(1)}s a second` : `Frames of ${scope} a second`;
  return {
    title,
    unit: 'count',
    lines: [{ name: 'a second', color: 'time', values: columnOf(steps, ({ perSecond }) => perSecond) }],
    timecodes: steps.some(({ timecode }) => timecode) ? steps.map(({ timecode }) => timecode ?? null) : undefined,
  };
}

function chartsOfRun(report: Report, run: number, steps: CourseStep[]): OverTime {
  const findings = report.findings.flatMap(({ during }, index) => {
    const own = during.filter((stretch) => stretch.run === run);
    return own.length === 0
      ? []
      : { number: index + 1, during: own.map(({ sinceNs, untilNs }): [number, number] => [sinceNs, untilNs]) };
  });
  return {
    run,
    starts: columnOf(steps, ({ sinceNs }) => sinceNs),
    ends: columnOf(steps, ({ untilNs }) => untilNs),
    charts: [coresChart, memoryChart, framesChart].flatMap((chartOf) => chartOf(report, steps)),
    findings,
  };
}

export function courseCharts(report: Report): Html | undefined {
  const { runs, components } = report.overTime;
  const drawn = runs.flatMap(({ run, steps }) => (steps.length < LEAST_STEPS ? [] : chartsOfRun(report, run, steps)));
  if (drawn.length === 0) return undefined;
  const estimate =
    components.length > 0 &&
    markup`<p class="note">The cores in use are measured. Their split is an estimate from samples, and a change in it may be blurred over a second.</p>`;
  return markup`<div class="course"><h2>The run over time</h2><div class="over-time">${embedded(drawn)}</div>${estimate}</div>`;
}
