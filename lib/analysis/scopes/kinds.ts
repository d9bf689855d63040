// Groups a scope's calls by their labels, so that each is judged against its own kind.
import { getOrAdd, sumBy } from '../../base/collections.js';
import { gather } from '../../base/order.js';
import { type Stats, sum } from '../../base/stats.js';
import type { Labels } from '../../protocol/labels.js';
import { labelsWithRole } from '../../protocol/meaning.js';
import { type Parts, sumParts } from '../../protocol/parts.js';
import type { ScopeData } from '../../recording/scope-data.js';
import { type CallTable, withoutFailed } from '../../recording/tables.js';
import { KINDS } from '../findings/thresholds.js';
import { sizeFieldsOf, toParts } from '../paths/call.js';
import { Distribution } from '../stats/distribution.js';
import { routeOf } from './routes.js';

export interface Kind {
  labels: Labels;
  /** Only kinds of one class are compared. */
  class: string;
  elapsed: Stats;
  /** Of all its calls. */
  parts: Parts;
  sizes: Record<string, Stats | null>;
}

export interface Kinds {
  /** Most calls first. */
  all: Kind[];
  of(labels: Labels): Kind | undefined;
}

interface Totals {
  labels: Labels;
  class: string;
  elapsed: Distribution;
  parts: Parts[];
  sizes: Map<string, Distribution>;
}

/** A tree that sorts rows by one label at each level, so that a key is made for each kind and not for each call. */
interface Branch {
  rows: number[];
  next: Map<string, Branch>;
}

const newBranch = (): Branch => ({ rows: [], next: new Map() });

/** A program's own label makes kinds if it has few values, and they come again. */
function repeatingLabels(names: Iterable<string>, tables: CallTable[]): string[] {
  return [...names].filter((name) => {
    const texts = new Set<string>();
    let calls = 0;
    for (const { labels = [] } of tables) {
      for (const text of labels.map((each) => each?.[name])) {
        if (text === undefined) continue;
        if (texts.add(text).size > KINDS.mostValues) return false;
        calls++;
      }
    }
    return texts.size > 0 && 2 * texts.size <= calls;
  });
}

export class KindTotals {
  readonly #totals = new Map<string, Totals>();
  readonly #classLabels: string[];
  readonly #pathLabel: string | undefined;
  /** Undefined until enough calls have shown which of a program's labels repeat. */
  #labels: string[] | undefined;
  #early: CallTable[] = [];

  constructor(
    readonly scope: ScopeData,
    readonly mostHeld: number,
  ) {
    const meaning = scope.declared?.meaning;
    this.#classLabels = labelsWithRole(meaning, 'class', 'type');
    this.#pathLabel = labelsWithRole(meaning, 'path').at(0);
    this.#labels = meaning && labelsWithRole(meaning, 'kind', 'source', 'settings', 'class', 'type', 'path');
  }

  add(table: CallTable): void {
    if (this.scope.labels.size === 0) return;
    this.#early.push(withoutFailed(table));
    if (this.#labels ?? sumBy(this.#early, ({ length }) => length) >= KINDS.tellingCalls) this.#addEarly();
  }

  #addEarly(): void {
    this.#labels ??= repeatingLabels(this.scope.labels, this.#early);
    for (const table of this.#labels.length > 0 ? this.#early : []) {
      for (const [key, rows] of this.#rowsByKey(table))
        if (this.#totals.has(key) || this.#totals.size < KINDS.most) this.#addRows(key, table, new Uint32Array(rows));
    }
    this.#early = [];
  }

  #rowsByKey({ labels, length }: CallTable): Map<string, number[]> {
    const [byKey, root, names] = [new Map<string, number[]>(), newBranch(), this.#labels ?? []];
    for (let row = 0; row < length; row++) {
      const own = labels?.[row] ?? {};
      let branch = root;
      for (const name of names) branch = getOrAdd(branch.next, this.#sharedIn(own, name), newBranch);
      if (branch.rows.push(row) === 1) byKey.set(this.#keyOf(own), branch.rows);
    }
    return byKey;
  }

  #sharedIn(labels: Labels, name: string): string {
    const text = Object.hasOwn(labels, name) ? labels[name] : '';
    return name === this.#pathLabel ? routeOf(text) : text;
  }

  #keyOf(labels: Labels, names = this.#labels ?? []): string {
    return names.reduce((key, name) => `${key}\0${this.#sharedIn(labels, name)}`, '');
  }

  #addRows(key: string, { labels, elapsed, causes, columns }: CallTable, rows: Uint32Array): void {
    const [first, mostHeld] = [labels?.[rows[0]] ?? {}, this.mostHeld / KINDS.mostValues];
    const totals = getOrAdd(this.#totals, key, () => ({
      labels: Object.fromEntries(
        Object.keys(first).flatMap((name) =>
          this.#labels?.includes(name) ? [[name, this.#sharedIn(first, name)]] : [],
        ),
      ),
      class: this.#keyOf(first, this.#classLabels),
      elapsed: new Distribution(mostHeld),
      parts: [],
      sizes: new Map(sizeFieldsOf(this.scope).map((name) => [name, new Distribution(mostHeld)])),
    }));
    const own = (values: Float64Array | undefined): Float64Array =>
      values ? gather(values, rows) : new Float64Array();
    const times = own(elapsed);
    totals.elapsed.add(times);
    totals.parts.push(toParts(sum(times), causes && ((cause) => sum(own(causes.get(cause)?.values)))));
    for (const [name, sizes] of totals.sizes) sizes.add(own(columns.get(name)?.values));
  }

  finish(): Kinds {
    this.#addEarly();
    const kinds = new Map<string, Kind>();
    for (const [key, totals] of this.#totals) {
      const elapsed = totals.elapsed.finish();
      const sizes = Object.fromEntries([...totals.sizes].map(([name, each]) => [name, each.finish()]));
      if (elapsed) kinds.set(key, { ...totals, elapsed, parts: sumParts(totals.parts), sizes });
    }
    return {
      all: [...kinds.values()].sort((a, b) => b.elapsed.count - a.elapsed.count),
      of: (labels) => kinds.get(this.#keyOf(labels)),
    };
  }
}
