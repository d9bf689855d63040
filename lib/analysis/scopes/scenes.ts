// What each second of a video costs a codec. One that holds several pictures at once does one picture's work during
// another's call, so there only a stretch can be blamed.
import { getOrAdd, sumBy } from '../../base/collections.js';
import { medianOf } from '../../base/stats.js';
import { WORK_CAUSES } from '../../protocol/causes.js';
import type { Labels } from '../../protocol/labels.js';
import { labelsWithRole } from '../../protocol/meaning.js';
import { partOf } from '../../protocol/parts.js';
import { msOfTimecode } from '../../protocol/timecodes.js';
import type { Recording } from '../../recording/model.js';
import type { ScopeData } from '../../recording/scope-data.js';
import type { CallTable } from '../../recording/tables.js';
import { SCENE, SLOW } from '../findings/thresholds.js';
import { type ExactCall, exactCallAt, partsAt } from '../paths/call.js';

// A week of video.
const MOST_SECONDS = 600_000;

/** A stretch of the video whose pictures cost far more than the rest. */
export interface Scene {
  fromSecond: number;
  untilSecond: number;
  /** The mean work of one of its calls, and that of a call in the median second. */
  eachNs: number;
  usualNs: number;
  lostNs: number;
  /** When it was first worked on. */
  during: { run: number; start: number; elapsed: number };
  /** The call with the most work in each second of the scene. */
  calls: ExactCall[];
}

export interface Scenes {
  codec: string;
  /** The codec holds several pictures at once, so a call's time is not one picture's. */
  isDelayed: boolean;
  costly: Scene[];
  isInCostly(labels: Labels): boolean;
}

interface Second {
  calls: number;
  workNs: number;
  longestNs: number;
  longest: ExactCall;
  hasKeyFrame: boolean;
  during: Scene['during'];
}

const SCENE_FIELDS = { calls: 0, workNs: 0, longestNs: 0, hasKeyFrame: false };

export class SceneTotals {
  readonly #seconds = new Map<number, Second>();
  readonly #codecs: Recording['codecs'];
  readonly #timeLabel: string | undefined;
  readonly #typeLabel: string;

  constructor({ codecs }: Recording, { name, declared }: ScopeData) {
    this.#codecs = codecs.filter(({ scope }) => scope === name);
    this.#timeLabel = this.#codecs.length > 0 ? labelsWithRole(declared?.meaning, 'time').at(0) : undefined;
    this.#typeLabel = labelsWithRole(declared?.meaning, 'type').at(0) ?? '';
  }

  #secondsOf(labels: Labels | undefined): number {
    return msOfTimecode(labels?.[this.#timeLabel ?? '']) / 1000;
  }

  add(table: CallTable): void {
    const { labels, run, start, elapsed } = table;
    for (let row = 0; this.#timeLabel !== undefined && row < table.length; row++) {
      const seconds = this.#secondsOf(labels?.[row]);
      if (Number.isNaN(seconds) || table.failed?.[row] || this.#seconds.size >= MOST_SECONDS) continue;
      const secondAt = (time: number): Second =>
        getOrAdd(this.#seconds, Math.floor(time), () => ({
          ...SCENE_FIELDS,
          longest: exactCallAt(table, row),
          during: { run, start: start[row], elapsed: 0 },
        }));
      const [second, parts] = [secondAt(seconds), partsAt(table, row)];
      const workNs = sumBy(WORK_CAUSES, (cause) => partOf(parts, cause));
      second.calls++;
      second.workNs += workNs;
      if (workNs > second.longestNs) [second.longestNs, second.longest] = [workNs, exactCallAt(table, row)];
      // The same second of a later file or run is not this one.
      const { during } = second;
      if (during.run === run && start[row] - during.start - during.elapsed < SCENE.mostPauseNs)
        during.elapsed = Math.max(during.elapsed, start[row] + elapsed[row] - during.start);
      if (labels?.[row]?.[this.#typeLabel] === 'key')
        second.hasKeyFrame = secondAt(seconds + SCENE.keyFrameReachSeconds).hasKeyFrame = true;
    }
  }

  finish(): Scenes | undefined {
    if (this.#timeLabel === undefined) return undefined;
    const isDelayed = this.#codecs.some(({ delays }) => delays);
    // A key frame is meant to cost more, and may show in any call near it. So such a second's longest call is left out.
    const seconds = [...this.#seconds]
      .map(([at, each]) => ({
        ...each,
        at,
        calls: each.calls - Number(each.hasKeyFrame),
        workNs: each.workNs - (each.hasKeyFrame ? each.longestNs : 0),
        longestNs: each.hasKeyFrame ? 0 : each.longestNs,
      }))
      .filter(({ calls }) => calls > 0)
      .sort((a, b) => a.at - b.at);
    const usualNs = medianOf(seconds.map(({ workNs, calls }) => workNs / calls)) || 0;
    const rows: (typeof seconds)[] = [];
    for (const second of seconds.length >= SCENE.leastSeconds ? seconds : []) {
      if (second.workNs <= SLOW.ratio * usualNs * second.calls) continue;
      if (rows.at(-1)?.at(-1)?.at !== second.at - 1) rows.push([]);
      rows[rows.length - 1].push(second);
    }
    const costly = rows.flatMap((all): Scene[] => {
      // A codec's delay carries a little of a stretch into the seconds beside it.
      const excesses = all.map(({ workNs, calls }) => workNs - usualNs * calls);
      const leastNs = SCENE.edgeShare * excesses.reduce((most, ns) => Math.max(most, ns));
      const row = all.slice(
        excesses.findIndex((ns) => ns >= leastNs),
        excesses.findLastIndex((ns) => ns >= leastNs) + 1,
      );
      const [calls, workNs] = [sumBy(row, (each) => each.calls), sumBy(row, (each) => each.workNs)];
      const [first, last, lostNs] = [row[0], row[row.length - 1], workNs - usualNs * calls];
      const during = { ...first.during, elapsed: last.during.start + last.during.elapsed - first.during.start };
      const isOnePicture = !isDelayed && row.some(({ longestNs }) => 2 * longestNs > lostNs);
      if (isOnePicture || lostNs < Math.max(SCENE.leastNs, SCENE.share * during.elapsed)) return [];
      const longest = row.toSorted((a, b) => b.longestNs - a.longestNs).map((each) => each.longest);
      return [
        {
          fromSecond: first.at,
          untilSecond: last.at + 1,
          eachNs: workNs / calls,
          usualNs,
          lostNs,
          during,
          calls: longest,
        },
      ];
    });
    const isInCostly = (labels: Labels): boolean => {
      const at = this.#secondsOf(labels);
      return costly.some(({ fromSecond, untilSecond }) => at >= fromSecond && at < untilSecond);
    };
    return { codec: [...new Set(this.#codecs.map(({ name }) => name))].join(' and '), isDelayed, costly, isInCostly };
  }
}
