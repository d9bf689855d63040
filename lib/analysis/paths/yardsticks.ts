// Which calls a call is measured against, in a scope that has several kinds.
//
// Each class has a usual kind, which holds its median call. A kind whose ordinary call would be slow among those is
// costly. Its calls are measured against the usual kind, and so are those of a kind that has too few to show its own time.
import { groupBy, sumBy } from '../../base/collections.js';
import type { Stats } from '../../base/stats.js';
import { WORK_CAUSES } from '../../protocol/causes.js';
import type { Labels } from '../../protocol/labels.js';
import { labelsWithRole } from '../../protocol/meaning.js';
import { largestCause, type Parts, sumParts } from '../../protocol/parts.js';
import { isRequests, type ScopeData } from '../../recording/scope-data.js';
import { INSTANT_NS, LEAST_CALLS, SLOW } from '../findings/thresholds.js';
import type { Kind, Kinds } from '../scopes/kinds.js';
import type { Call } from './call.js';

export function slowAboveNs(times: Stats | null): number {
  if (!times || times.count < LEAST_CALLS) return Infinity;
  const { p25, p50 } = times;
  return Math.max(SLOW.ratio * p50, p50 + SLOW.marginNs, p50 + SLOW.spreads * (p50 - p25));
}

/** Costly kinds, with the labels (`trait`) that tell them from the cheap ones. */
export interface CostlyKinds {
  trait: Labels;
  kinds: Kind[];
  usual: Kind;
}

const hasEnough = ({ elapsed }: Kind): boolean => elapsed.count >= LEAST_CALLS;
const meanOf = ({ parts, elapsed }: Kind): Parts => parts.map((ns) => ns / elapsed.count);

function usualAmong(alike: Kind[]): Kind | undefined {
  const byTime = alike.toSorted((a, b) => a.elapsed.p50 - b.elapsed.p50);
  let left = sumBy(alike, ({ elapsed }) => elapsed.count) / 2;
  const middle = byTime.findIndex(({ elapsed }) => (left -= elapsed.count) <= 0);
  return byTime.slice(middle).find(hasEnough) ?? byTime.findLast(hasEnough);
}

function isCostly(kind: Kind, usual: Kind): boolean {
  const excess = meanOf(kind).map((ns, cause) => ns - meanOf(usual)[cause]);
  return hasEnough(kind) && kind.elapsed.p50 > slowAboveNs(usual.elapsed) && WORK_CAUSES.includes(largestCause(excess));
}

function costlyAmong(alike: Kind[], usual: Kind, settings: string[]): CostlyKinds[] {
  const costly = alike.filter((kind) => isCostly(kind, usual));
  const cheap = alike.filter((kind) => hasEnough(kind) && !costly.includes(kind));
  const traitOf = ({ labels }: Kind): Labels => {
    const differing = Object.entries(labels).filter(([name, text]) => usual.labels[name] !== text);
    const telling = differing.filter(([name, text]) => cheap.every((kind) => kind.labels[name] !== text));
    // Settings differ whenever the format does, so other labels are preferred.
    const plain = telling.filter(([name]) => !settings.includes(name));
    return Object.fromEntries([plain, telling].find(({ length }) => length > 0) ?? differing);
  };
  const byTrait = groupBy(costly, (kind) => JSON.stringify(traitOf(kind)));
  return [...byTrait.values()].map((kinds) => ({ trait: traitOf(kinds[0]), kinds, usual }));
}

export class Yardsticks {
  readonly #usual = new Map<string, Kind | undefined>();
  readonly #costly = new Map<Kind, CostlyKinds>();
  readonly #ordinary = new Map<Kind, Parts>();
  readonly #hasTypes: boolean;
  readonly #hasRoutes: boolean;
  readonly #scopeAboveNs: number;

  constructor(
    scope: ScopeData,
    readonly kinds: Kinds,
    times: Stats | null,
  ) {
    const { declared } = scope;
    this.#hasRoutes = isRequests(scope);
    this.#hasTypes = labelsWithRole(declared?.meaning, 'type').length > 0;
    this.#scopeAboveNs = slowAboveNs(times);
    for (const [name, alike] of groupBy(kinds.all.length > 1 ? kinds.all : [], (kind) => kind.class)) {
      const usual = usualAmong(alike);
      this.#usual.set(name, usual);
      for (const costly of usual ? costlyAmong(alike, usual, labelsWithRole(declared?.meaning, 'settings')) : [])
        for (const kind of costly.kinds.filter(({ elapsed }) => !this.#hasRoutes || elapsed.p50 > INSTANT_NS))
          this.#costly.set(kind, costly);
    }
  }

  /** No call that takes less is slow. */
  get leastAboveNs(): number {
    return Math.min(this.#scopeAboveNs, ...this.kinds.all.map(({ elapsed }) => slowAboveNs(elapsed)));
  }

  #kindOf({ labels }: Call): Kind | undefined {
    return this.#usual.size > 0 ? this.kinds.of(labels) : undefined;
  }

  /** The kind that a call is measured against. Undefined where that is the scope as a whole. */
  of(call: Call): Kind | undefined {
    const kind = this.#kindOf(call);
    return kind && (hasEnough(kind) && !this.costlyKindsOf(call) ? kind : this.#usual.get(kind.class));
  }

  /** The costly kinds that a call belongs to, if it is not slow even for its own kind. */
  costlyKindsOf(call: Call): CostlyKinds | undefined {
    const kind = this.#kindOf(call);
    return kind && call.elapsed <= slowAboveNs(kind.elapsed) ? this.#costly.get(kind) : undefined;
  }

  /** Like `costlyKindsOf`, but also for a call that is slow for its own kind. */
  costlyKindsAround(call: Call): CostlyKinds | undefined {
    const kind = this.#kindOf(call);
    return kind && this.#costly.get(kind);
  }

  isSlow(call: Call): boolean {
    const yardstick = this.of(call);
    // A picture type with too few calls, such as two key frames, has nothing to be measured against.
    if (!yardstick && this.#hasTypes && this.#kindOf(call)) return false;
    if (this.#hasRoutes && yardstick && yardstick !== this.#kindOf(call) && call.elapsed <= INSTANT_NS) return false;
    return call.elapsed > (yardstick ? slowAboveNs(yardstick.elapsed) : this.#scopeAboveNs);
  }

  /** Works out each kind's ordinary call, leaving out its outliers, which are among `longest`. */
  setOrdinary(longest: Call[]): void {
    const byKind = groupBy(longest, (call) => this.#kindOf(call));
    for (const kind of this.kinds.all) {
      const outliers = byKind.get(kind)?.filter(({ elapsed }) => elapsed > slowAboveNs(kind.elapsed)) ?? [];
      const [unusual, calls] = [sumParts(outliers.map(({ parts }) => parts)), kind.elapsed.count - outliers.length];
      this.#ordinary.set(
        kind,
        kind.parts.map((ns, cause) => (ns - unusual[cause]) / calls),
      );
    }
  }

  ordinaryOf(kind: Kind): Parts {
    return this.#ordinary.get(kind) ?? meanOf(kind);
  }
}
