import { deflateSync } from 'node:zlib';
import type { Correlation } from '../analysis/correlation.js';
import type { Keys } from '../analysis/match.js';
import type { Side } from '../analysis/pairing.js';
import { gather } from '../base/order.js';
import type { ChartData, Packed } from './chart-data.js';
import type { Block } from './document.js';
import { embeddedJson, markup } from './html.js';

// Past this, a page would be hundreds of megabytes.
const MAX_CHART_VALUES = 40_000_000;

function pack(values: Float64Array): Packed {
  const bytes = new Uint8Array(values.buffer, values.byteOffset, values.byteLength);
  const planes = new Uint8Array(bytes.length);
  for (let plane = 0; plane < 8; plane++) {
    for (let row = 0; row < values.length; row++) planes[plane * values.length + row] = bytes[8 * row + plane];
  }
  return deflateSync(planes, { level: 1 }).toString('base64');
}

export interface ChartedSide extends Pick<Side, 'folded' | 'rows'> {
  label: string;
  /** This side's name for a metric. */
  nameOf(metric: string): string;
}

/** `metrics` starts with the elapsed time, and every side has them all. */
export function frameCharts(
  keys: Keys,
  sides: ChartedSide[],
  metrics: string[],
  correlations: Correlation[],
  estimates: string[],
): Block {
  if (keys.frame.length * sides.length * metrics.length > MAX_CHART_VALUES) {
    return {
      pageOnly: markup`<p class="note">There are no charts past ${MAX_CHART_VALUES.toLocaleString('en')} values. Count fewer events, or record a shorter stretch.</p>`,
    };
  }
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
        sides: found.map(({ values }, index) => pack(gather(values, sides[index].rows))),
        ownElapsed: isLaterPass
          ? found.map(({ elapsed }, index) => pack(gather(elapsed, sides[index].rows)))
          : undefined,
        r: correlations.find(({ metric, slowestPercent }) => metric === name && slowestPercent === 100)?.r ?? null,
        isEstimate: estimates.includes(name),
      };
    }),
  };
  return { pageOnly: markup`<div class="charts">${embeddedJson(data)}</div>` };
}
