// The charts of stages and gauges over time.
import { type BinnedRun, gaugesOverTime, stagesOverTime } from '../../analysis/whole-run/over-time.js';
import { STAGE_STATES } from '../../protocol/stage-states.js';
import type { Recording } from '../../recording/model.js';
import type { ScopeData } from '../../recording/scope-data.js';
import type { Panel } from '../document.js';
import type { OverTime, TimeChart } from './data.js';
import { embedded } from './embedded.js';
import { markup } from './html.js';

// A stage's bin should hold several items, or its shares would only flicker between all and nothing.
const BINS = { stages: 60, gauges: 300 };
const MOST = { charts: 30, runs: 10 };

function panelOf(
  scopes: ScopeData[],
  binned: (shown: ScopeData[]) => BinnedRun[],
  lineNames: readonly string[],
  unit: TimeChart['unit'],
): Panel {
  const isRange = unit !== 'share';
  const shown = scopes.slice(0, MOST.charts);
  const all = binned(shown);
  const runs = all.slice(0, MOST.runs).map(({ run, fromNs, binNs, columns }): OverTime => {
    const [[first]] = columns.values();
    const charts = shown.flatMap((scope) => {
      const lines = columns.get(scope)?.map((values, line) => ({
        name: lineNames[line],
        color: isRange ? 'time' : lineNames[line],
        values,
        isTerm: true,
      }));
      const units = scope.declared?.units ? `, ${scope.declared.units}` : '';
      return lines ? { title: scope.name + units, unit, isRange, lines } : [];
    });
    const starts = first.map((_, bin) => fromNs + bin * binNs);
    return { run, starts, ends: starts.map((ns) => ns + binNs), charts };
  });
  const cuts = [
    scopes.length > shown.length && `the first ${MOST.charts} of ${scopes.length}`,
    all.length > runs.length && `the first ${MOST.runs} runs`,
  ].filter(Boolean);
  const note = cuts.length > 0 && markup`<p class="note">Only these are drawn: ${cuts.join(', in ')}.</p>`;
  return {
    pageOnly: markup`${runs.length > 0 && markup`<h3>Over time</h3>${note}<div class="over-time">${embedded(runs)}</div>`}`,
  };
}

export const stageCharts = (recording: Recording): Panel =>
  panelOf(recording.stages, (shown) => stagesOverTime(recording, shown, BINS.stages), STAGE_STATES, 'share');

export const gaugeCharts = (recording: Recording): Panel =>
  panelOf(recording.gauges, (shown) => gaugesOverTime(recording, shown, BINS.gauges), ['least', 'most'], 'count');
