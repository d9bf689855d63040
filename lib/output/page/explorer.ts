// The top of a page: the answer, the run over time, a chart of one scope's frames, and the picked frame.
import { countBuckets, inBuckets } from '../../analysis/scopes/buckets.js';
import type { Correlation } from '../../analysis/stats/correlation.js';
import { sumBy } from '../../base/collections.js';
import { SHORTER_WINDOW } from '../../recording/limits.js';
import type { Recording } from '../../recording/model.js';
import { countCalls, type ScopeData } from '../../recording/scope-data.js';
import type { CallTable } from '../../recording/tables.js';
import type { Panel, Section } from '../document.js';
import type { Surroundings, Track } from './data.js';
import { embedded } from './embedded.js';
import { type Html, markup } from './html.js';
import { panelMarkup } from './page.js';

// With more than this in all its charts, a comparison's page would be hundreds of megabytes.
const MOST_VALUES = 40_000_000;

export const overallR = (correlations: Correlation[], name: string): number | null =>
  correlations.find(({ metric, slowestPercent }) => metric === name && slowestPercent === 100)?.r ?? null;

export class Explorer {
  /** The tracks by name. Each is packed when it is added, so that its columns can be freed. */
  readonly #tracks = new Map<string, Html>();
  readonly #leftOut: string[] = [];
  #room = MOST_VALUES;

  /** Reserves room for this many values, and returns whether the page had enough. */
  #takeRoom(name: string, values: number): boolean {
    const isTooMany = values > this.#room;
    if (isTooMany) this.#leftOut.push(name);
    else this.#room -= values;
    return !isTooMany;
  }

  add(track: Track): void {
    if (track.frame.length > 0) this.#tracks.set(track.name, embedded(track));
  }

  /** Reads each item's scopes, one for each recording, for as long as the page has room. */
  addScopes<Item>(
    recordings: Recording[],
    items: Item[],
    describe: (item: Item) => { name: string; scopes: ScopeData[]; values: number },
    toTrack: (item: Item, tables: CallTable[][]) => Track,
  ): void {
    const fitting = items.filter((item) => {
      const { name, scopes, values } = describe(item);
      return this.#takeRoom(name, countBuckets(recordings, sumBy(scopes, countCalls)) === 1 ? values : Infinity);
    });
    for (const { item, tables } of inBuckets(recordings, fitting, (each) => describe(each).scopes))
      this.add(toTrack(item, tables));
  }

  /** `beside` is placed next to the answer. Without it, the chart of frames goes there. */
  section(answer: Panel[], surroundings: Surroundings, beside?: Html): Section {
    const notes =
      this.#leftOut.length > 0 ? [`Too many frames for a chart: ${this.#leftOut.join(', ')}. ${SHORTER_WINDOW}`] : [];
    const panels = [...answer, { notes }];
    const hasTracks = this.#tracks.size > 0;
    if (!hasTracks && !beside) return { panels };
    const data = hasTracks && [embedded(surroundings), ...this.#tracks.values()];
    const pageOnly = markup`<div class="opening${hasTracks && ' explorer'}"><div class="answer">${panels.map(panelMarkup)}</div>${beside}${data}</div>`;
    return { panels: [{ pageOnly }] };
  }
}
