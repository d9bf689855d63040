// Version 1 repeats running totals in its metadata, where version 2 has blocks of what they grew by.
import * as v from 'valibot';
import { getOrAdd } from '../base/collections.js';
import { TallyNumber } from '../protocol/format.js';
import type { FileContents, Series, Thread } from './file-contents.js';
import { count, rawEntries } from './metadata.js';
import { type Bounds, isInside } from './window.js';

const tallyEntry = v.object({
  dropped: count,
  thinned: count,
  unfinished: count,
  misuses: v.array(count),
  sampledOwnNs: count,
  sampledOtherNs: count,
});

// Nearly half of a file can be blocks of nothing but tallies. All but the last few are superseded, so they are
// only told apart by this pattern, and stay text.
const PLAIN_TALLY = /[[,](\{"type":"tally","series":(\d+),[^{}]*\})/y;

// A thread was looked at up to this long after the last record before its entry began.
const LATEST_LOOK_NS = 2e8;

/** The last tallies before a window's start, and before its end, as JSON. */
interface Readings {
  before?: string;
  last?: string;
}

function toTallies(json: string | undefined): Map<number, number> {
  if (json === undefined) return new Map();
  const { misuses, ...named } = v.parse(tallyEntry, JSON.parse(json));
  return new Map([
    ...Object.entries(named).map(([name, total]) => [TallyNumber[name as keyof typeof named], total] as const),
    ...misuses.map((total, kind) => [TallyNumber.firstMisuse + kind, total] as const),
  ]);
}

export class RunningTotals {
  readonly #tallies = new Map<Series, Readings>();
  // The first total inside the window. What the thread used before that look may lie outside.
  readonly #firstCpuNs = new Map<Thread, number>();

  constructor(
    readonly contents: FileContents,
    readonly bounds: Bounds = { sinceNs: -Infinity, untilNs: Infinity },
  ) {}

  /** Takes a metadata block. It has no time of its own, so `timeNs` is that of the records before it. */
  add(json: string, timeNs: number): void {
    let read = (PLAIN_TALLY.lastIndex = 0);
    for (let found; (found = PLAIN_TALLY.exec(json)); read = PLAIN_TALLY.lastIndex)
      this.#addTally(Number(found[2]), found[1], timeNs);
    if (read === json.length - 1) return;

    const { contents, bounds } = this;
    const entries = rawEntries(JSON.parse(json));
    contents.add(entries.filter(({ type }) => type !== 'tally'));
    for (const entry of entries) {
      if (entry.type === 'tally') {
        this.#addTally(Number(entry.series), JSON.stringify(entry), timeNs);
      } else if (entry.type === 'thread' && isInside(bounds, timeNs) && isInside(bounds, timeNs + LATEST_LOOK_NS)) {
        const [thread, totalNs] = [contents.threadOf(Number(entry.id)), v.parse(count, entry.cpuNs)];
        thread.cpuNs = totalNs - getOrAdd(this.#firstCpuNs, thread, () => (bounds.sinceNs > 0 ? totalNs : 0));
      }
    }
  }

  #addTally(id: number, json: string, timeNs: number): void {
    const series = this.contents.seriesOf(id);
    if (!series || timeNs >= this.bounds.untilNs) return;
    const readings = getOrAdd(this.#tallies, series, () => ({}));
    readings.last = json;
    if (timeNs < this.bounds.sinceNs) readings.before = json;
  }

  finish(): void {
    for (const [series, { before, last }] of this.#tallies) {
      const earlier = toTallies(before);
      for (const [number, total] of toTallies(last)) series.tallies.set(number, total - (earlier.get(number) ?? 0));
    }
  }
}
