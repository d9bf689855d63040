import { deflateSync } from 'node:zlib';
import { countBuckets, inBuckets } from '../analysis/buckets.js';
import type { Correlation } from '../analysis/correlation.js';
import type { Keys } from '../analysis/match.js';
import { matchedValues, type Side } from '../analysis/pairing.js';
import { sumBy } from '../base/collections.js';
import { SHORTER_WINDOW } from '../recording/limits.js';
import { countCalls, type Recording, type ScopeData } from '../recording/model.js';
import type { CallTable } from '../recording/tables.js';
import type { ChartData, Packed } from './chart-data.js';
import type { Panel } from './document.js';
import { embeddedJson, markup } from './html.js';

// With more than this in all its charts, a page would be hundreds of megabytes.
const MAX_CHART_VALUES = 40_000_000;

function pack(values: Float64Array): Packed {
  const bytes = new Uint8Array(values.buffer, values.byteOffset, values.byteLength);
  const planes = new Uint8Array(bytes.length);
  for (let plane = 0; plane < 8; plane++) {
    for (let row = 0; row < values.length; row++) planes[plane * values.length + row] = bytes[8 * row + plane];
  }
  return deflateSync(planes, { level: 1 }).toString('base64');
}

export interface ChartedSide extends Side {
  label: string;
  /** This side's name for a metric. */
  nameOf(metric: string): string;
}

const NO_CHARTS: Panel = {
  pageOnly: markup`<p class="note">This scope has too many frames for charts. ${SHORTER_WINDOW}</p>`,
};

/** Reads the items' scopes and draws each, for as long as the page has room. `scopesOf` gives one for each recording. */
export function drawCharts<Item>(
  recordings: Recording[],
  items: Item[],
  scopesOf: (item: Item) => ScopeData[],
  countMetrics: (item: Item) => number,
  draw: (item: Item, tables: CallTable[][]) => Panel,
): Map<Item, Panel> {
  let room = MAX_CHART_VALUES;
  const fitting = items.filter((item) => {
    const frames = sumBy(scopesOf(item), ({ executions }) =>
      executions.reduce((most, { calls }) => Math.max(most, calls), 0),
    );
    const values = frames * countMetrics(item);
    const fits = values <= room && countBuckets(recordings, sumBy(scopesOf(item), countCalls)) === 1;
    if (fits) room -= values;
    return fits;
  });
  const charts = new Map(items.map((item) => [item, NO_CHARTS]));
  for (const { item, tables } of inBuckets(recordings, fitting, scopesOf)) charts.set(item, draw(item, tables));
  return charts;
}

/** `metrics` starts with the elapsed time, and every side has them all. */
export function frameCharts(
  keys: Keys,
  sides: ChartedSide[],
  metrics: string[],
  correlations: Correlation[],
  estimates: string[],
): Panel {
  const data: ChartData = {
    sideNames: sides.map(({ label }) => label),
    frame: pack(keys.frame),
    frameRest: keys.frameRest && pack(keys.frameRest),
    thread: pack(Float64Array.from(keys.thread)),
    threadNames: keys.threadNames,
    metrics: metrics.map((name) => {
      const found = sides.flatMap((side) => side.folded.metrics.get(side.nameOf(name)) ?? []);
      const isLaterPass = found.some(({ elapsed }, index) => elapsed !== sides[index].folded.elapsed);
      return {
        name,
        sides: found.map(({ values }, index) => pack(matchedValues(sides[index], values))),
        ownElapsed: isLaterPass
          ? found.map(({ elapsed }, index) => pack(matchedValues(sides[index], elapsed)))
          : undefined,
        r: correlations.find(({ metric, slowestPercent }) => metric === name && slowestPercent === 100)?.r ?? null,
        isEstimate: estimates.includes(name),
      };
    }),
  };
  return { pageOnly: markup`<div class="charts">${embeddedJson(data)}</div>` };
}
