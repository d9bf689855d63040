// What a track says of its frames beyond their times: their runs, labels, timecodes and steps.
import { waterfallAt, waterfallOfTotals } from '../../analysis/paths/waterfall.js';
import type { SlowCall } from '../../analysis/scopes/frame-totals.js';
import { concatenated, getOrAdd, sumBy } from '../../base/collections.js';
import { largestRows } from '../../base/select.js';
import { labelsWithRole } from '../../protocol/meaning.js';
import { msOfTimecode } from '../../protocol/timecodes.js';
import type { ScopeData } from '../../recording/scope-data.js';
import type { CallTable } from '../../recording/tables.js';
import type { Detail, LabelColumn, Track } from './data.js';

// How many calls of each run keep all their labels on the page, and how many of a label's texts the filter offers.
const MOST = { calls: 2000, texts: 200 };

export const firstRowOf = (tables: CallTable[], position: number): number =>
  sumBy(tables.slice(0, position), ({ length }) => length);

function columnOf(tables: CallTable[], label: string, valueOf: (text: string | undefined) => number): Float64Array {
  return concatenated(
    tables.map(({ length, labels }) => new Float64Array(length).map((_, row) => valueOf(labels?.[row]?.[label]))),
  );
}

export function runStartsOf(tables: CallTable[]): Track['runStarts'] {
  return tables.length > 1
    ? tables.map(({ run }, position) => ({ run, row: firstRowOf(tables, position) }))
    : undefined;
}

export function mediaTimesOf({ declared }: ScopeData, tables: CallTable[]): Track['mediaMs'] {
  const label = labelsWithRole(declared?.meaning, 'time').at(0);
  const times = label === undefined ? undefined : columnOf(tables, label, msOfTimecode);
  return times?.some(Number.isFinite) ? times : undefined;
}

/** A label is left out if it sets no frames apart, or if it has so many texts that the commonest cover few frames. */
export function labelColumnsOf(tables: CallTable[]): LabelColumn[] {
  const rows = sumBy(tables, ({ length }) => length);
  const byName = new Map<string, Map<string, number>>();
  for (const { labels = [] } of tables)
    for (const [name, text] of labels.flatMap((each) => Object.entries(each ?? {}))) {
      const counts = getOrAdd(byName, name, () => new Map<string, number>());
      counts.set(text, (counts.get(text) ?? 0) + 1);
    }
  return [...byName].flatMap(([name, counts]) => {
    const commonest = [...counts].sort(([, a], [, b]) => b - a).slice(0, MOST.texts);
    const isScattered = counts.size > MOST.texts && 2 * sumBy(commonest, ([, count]) => count) < rows;
    if (commonest[0][1] === rows || isScattered) return [];
    const codes = new Map<string | undefined, number>(commonest.map(([text], code) => [text, code]));
    return {
      name,
      texts: commonest.map(([text]) => text),
      codes: columnOf(tables, name, (text) => codes.get(text) ?? NaN),
    };
  });
}

/**
 * The slowest calls get their waterfalls first, until `room` pieces are used. A synchronous call has steps only if it
 * is in `listed`.
 */
export function detailsOf(tables: CallTable[], listed: SlowCall[], room: number): Track['details'] {
  const calls = tables.flatMap((table, position) => {
    const [firstRow, count] = [
      firstRowOf(tables, position),
      (table.labels ?? table.trails) ? MOST.calls : listed.length,
    ];
    return Array.from(largestRows(table.elapsed, count), (row) => ({ table, row, place: firstRow + row }));
  });
  const details: Track['details'] = {};
  let left = room;
  for (const { table, row, place } of calls.sort((a, b) => b.table.elapsed[b.row] - a.table.elapsed[a.row])) {
    const detail: Detail = { labels: Object.entries(table.labels?.[row] ?? {}) };
    const totals = listed.find(({ run, start }) => run === table.run && start === table.start[row])?.steps ?? [];
    if (left <= 0) detail.isCut = table.trails?.[row] && true;
    else detail.waterfall = waterfallAt(table, row) ?? (totals.length > 0 ? waterfallOfTotals(totals) : undefined);
    left -= sumBy(detail.waterfall?.steps ?? [], ({ pieces }) => pieces.length);
    details[place] = detail;
  }
  return details;
}
