// Where one scope's time went, what its ordinary call looks like, and which calls were slow or late.

import { rowsWhere } from '../../base/order.js';
import { present, type Stats, sum } from '../../base/stats.js';
import { type Cause, CAUSES } from '../../protocol/causes.js';
import { largestCause, type Parts, totalOfParts } from '../../protocol/parts.js';
import type { Step } from '../../recording/critical-path.js';
import type { ScopeData } from '../../recording/scope-data.js';
import { type CallTable, filterRows } from '../../recording/tables.js';
import { LEAST_ON_TIME, SLOW } from '../findings/thresholds.js';
import { KindTotals } from '../scopes/kinds.js';
import { type Call, partsAt, pathAt, toParts } from './call.js';
import { LongestCalls, rowsAbove } from './longest-calls.js';
import { UsualSteps } from './steps.js';
import { WarmUp } from './warm-up.js';
import { slowAboveNs, Yardsticks } from './yardsticks.js';

// How many calls are sampled, from each portion and in all, to learn what each step usually takes.
const SHOWING_STEPS = { ofPortion: 100, most: 1000 };

export interface Late {
  budgetNs: number;
  calls: number;
  /** The late calls' share of all, from 0 to 1. */
  share: number;
}

/** Sums over some calls. */
class PartSums {
  calls = 0;
  readonly parts: Parts = CAUSES.map(() => 0);

  add(parts: Parts, calls = 1): void {
    this.calls += calls;
    parts.forEach((ns, cause) => (this.parts[cause] += ns));
  }
}

/** What is known once all of a scope's calls have been seen. */
export class ExplainedScope {
  /** The mean call among those that are neither slow nor late. All 0 if there are too few. */
  readonly ordinary: Parts;
  readonly ordinaryCalls: number;
  readonly late: Late | undefined;

  /** `slow` are the longest of the late calls, or without a budget of the slow ones. `unusual` sums them. */
  constructor(
    readonly scope: ScopeData,
    readonly all: PartSums,
    unusual: PartSums,
    readonly slow: Call[],
    readonly usualSteps: UsualSteps,
    readonly hasAllSlow: boolean,
    budgetNs: number | undefined,
    readonly isWarmUp: (call: Call) => boolean,
    readonly yardsticks: Yardsticks,
  ) {
    const others = all.calls - unusual.calls;
    const calls = (this.ordinaryCalls = others >= LEAST_ON_TIME * all.calls ? others : 0);
    this.ordinary = all.parts.map((ns, cause) => (calls > 0 ? (ns - unusual.parts[cause]) / calls : 0));
    if (budgetNs !== undefined && all.calls > 0)
      this.late = { budgetNs, calls: unusual.calls, share: unusual.calls / all.calls };
  }

  /** The ordinary call of the kind that this call is measured against. Undefined if it is not slow for that kind. */
  #ordinaryOfKind(call: Call): Parts | undefined {
    const kind = this.yardsticks.isSlow(call) ? this.yardsticks.of(call) : undefined;
    return kind && this.yardsticks.ordinaryOf(kind);
  }

  excessOf(call: Call): Parts {
    const ordinary = this.#ordinaryOfKind(call) ?? this.ordinary;
    return call.parts.map((ns, cause) => ns - ordinary[cause]);
  }

  ordinaryNsFor(call: Call): number {
    const ordinary = this.#ordinaryOfKind(call);
    return ordinary ? totalOfParts(ordinary) : this.ordinaryNs;
  }

  /** The cause with most of a call's excess over the ordinary one, or its largest cause if it has no excess. */
  causeOf(call: Call): Cause {
    const excess = this.excessOf(call);
    return largestCause(totalOfParts(excess) > 0 ? excess : call.parts);
  }

  /** If nearly every call is late, the budget stands in for the ordinary time. */
  get ordinaryNs(): number {
    return this.ordinaryCalls > 0 ? totalOfParts(this.ordinary) : (this.late?.budgetNs ?? 0);
  }
}

export class ScopeCauses {
  readonly #all = new PartSums();
  readonly #late = new PartSums();
  readonly #warmUp = new WarmUp();
  readonly #longest: LongestCalls;
  readonly #kinds: KindTotals;
  readonly #withSteps: { elapsed: number; steps: Step[] }[] = [];

  constructor(
    readonly scope: ScopeData,
    readonly budgetNs: number | undefined,
    { mostLongCalls, mostHeld }: { mostLongCalls: number; mostHeld: number },
  ) {
    this.#longest = new LongestCalls(budgetNs ?? (scope.kind === 'frames' ? SLOW.marginNs : Infinity), mostLongCalls);
    this.#kinds = new KindTotals(scope, mostHeld);
  }

  add(all: CallTable): void {
    const { failed } = all;
    // A call that fails after its budget is late all the same.
    const table = failed
      ? filterRows(all, (row) => !failed[row] || all.elapsed[row] > (this.budgetNs ?? Infinity))
      : all;
    const { causes, elapsed } = table;
    const total = sum(elapsed);
    // Only a CSV file has calls without a time.
    const times = Number.isNaN(total) ? present(elapsed) : elapsed;
    const sumOf = (cause: Cause): number => sum(causes?.get(cause)?.values ?? new Float64Array());
    this.#all.add(toParts(times === elapsed ? total : sum(times), causes && sumOf), times.length);
    // Only a capture says where its program began.
    if (this.scope.declared) this.#warmUp.add(table);
    this.#longest.add(table);
    this.#kinds.add(table);
    this.#sampleSteps(table);
    for (const row of this.budgetNs === undefined ? [] : rowsAbove(table, this.budgetNs))
      this.#late.add(partsAt(table, row));
  }

  #sampleSteps(table: CallTable): void {
    const { trails, elapsed, length } = table;
    if (!trails || this.#withSteps.length >= SHOWING_STEPS.most) return;
    const rows = rowsWhere(length, (row) => trails[row] !== undefined);
    const stride = Math.ceil(rows.length / SHOWING_STEPS.ofPortion);
    for (const row of rows.filter((_, index) => index % stride === 0))
      this.#withSteps.push({ elapsed: elapsed[row], steps: pathAt(table, row)?.steps ?? [] });
  }

  finish(times: Stats | null): ExplainedScope {
    const aboveNs = this.budgetNs ?? slowAboveNs(times);
    const yardsticks = new Yardsticks(this.scope, this.#kinds.finish(), times);
    const leastNs = this.budgetNs ?? yardsticks.leastAboveNs;
    const longest = this.#longest.takeAbove(this.scope, leastNs);
    yardsticks.setOrdinary(longest);
    const slow = this.budgetNs === undefined ? longest.filter((call) => yardsticks.isSlow(call)) : longest;
    const unusual = this.#late;
    if (this.budgetNs === undefined) for (const { parts } of slow) unusual.add(parts);
    return new ExplainedScope(
      this.scope,
      this.#all,
      unusual,
      slow,
      new UsualSteps(this.#withSteps.flatMap(({ elapsed, steps }) => (elapsed <= aboveNs ? [steps] : []))),
      this.#longest.floorNs <= leastNs,
      this.budgetNs,
      this.#warmUp.testGiven(slow),
      yardsticks,
    );
  }
}
