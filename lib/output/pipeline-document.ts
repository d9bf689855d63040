import type { Report } from '../analysis/results/report-shape.js';
import { formatCount, formatPercent, formatTime } from '../base/numbers.js';
import { STAGE_STATES } from '../protocol/stage-states.js';
import { figure, type Section } from './document.js';

export function stageSection({ stages }: Report): Section {
  const rows = stages.map((stage) => [
    stage.name,
    ...STAGE_STATES.map((state) => figure(stage[state], formatPercent)),
    figure(stage.activeNs, formatTime),
    figure(stage.threads, formatCount),
  ]);
  return {
    title: 'Stages',
    panels: rows.length === 0 ? [] : [{ header: ['', ...STAGE_STATES, 'active', 'threads'], rows }],
  };
}

export function gaugeSection({ gauges }: Report, withOwn: boolean): Section {
  const shown = gauges.filter(({ name }) => withOwn || !name.startsWith('framescope:'));
  const rows = shown.map(({ name, depth, units, stats, last }) => [
    depth === 0 ? name : `${'\u00a0\u00a0'.repeat(depth - 1)}└ ${name}`,
    units,
    ...[stats?.count, stats?.mean, stats?.min, stats?.max, last].map((value) => figure(value ?? null, formatCount)),
  ]);
  return {
    title: 'Gauges (a parent includes its children)',
    panels: [
      {
        header: ['', 'units', 'samples', 'mean', 'min', 'max', 'last'],
        rows,
        depths: shown.map(({ depth }) => depth),
        textColumns: 2,
      },
    ],
  };
}

export function deviceSection({ devices }: Report): Section {
  const rows = devices.map(({ name, run, syncPoints, outliers, driftPpm, errorNs }) => [
    name,
    ...[run, syncPoints, outliers, driftPpm].map((value) => figure(value, formatCount)),
    figure(errorNs, formatTime),
  ]);
  return {
    title: 'Device clocks',
    panels: [{ header: ['', 'run', 'sync points', 'late', 'drift, ppm', "the fit's error"], rows }],
  };
}
