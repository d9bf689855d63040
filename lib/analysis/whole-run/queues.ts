// How many of a scope's spans, of one program's children or of the requests to one server were under way or waiting in each slice.
import { getOrAdd, groupBy, partitionPoint } from '../../base/collections.js';
import { isAscending } from '../../base/order.js';
import { programOf } from '../../base/secrets.js';
import type { Recording } from '../../recording/model.js';
import { endsOf } from '../../recording/overlap.js';
import type { ScopeData } from '../../recording/scope-data.js';
import type { CallTable } from '../../recording/tables.js';
import { LEAST_CALLS, LIMIT } from '../findings/thresholds.js';
import { CoveredTime } from '../stats/covered-time.js';
import { lengthOf, type Slice } from './slices.js';

// Kept small, since a run has up to 200 slices and each holds this many stretches.
const STRETCHES_OF_SLICE = 1024;

interface SliceTotals {
  ns: number;
  covered: CoveredTime;
}

/** Some intervals, cut by slices. */
class Occupancy {
  readonly #bySlice = new Map<Slice, SliceTotals>();

  /** Takes intervals by their starts. `isCounted` says which lengths make one. */
  add(slices: Slice[], starts: Float64Array, lengths: Float64Array, isCounted: (ns: number) => boolean): void {
    const totals: (SliceTotals | undefined)[] = [];
    let first = partitionPoint(slices.length, (index) => slices[index].untilNs <= starts[0]);
    for (let row = 0; row < starts.length; row++) {
      if (!isCounted(lengths[row])) continue;
      const startNs = starts[row];
      const endNs = startNs + lengths[row];
      while (first < slices.length && slices[first].untilNs <= startNs) first++;
      for (let index = first; index < slices.length && slices[index].fromNs < endNs; index++) {
        const own = (totals[index] ??= this.#totalsOf(slices[index]));
        const fromNs = Math.max(startNs, slices[index].fromNs);
        const untilNs = Math.min(endNs, slices[index].untilNs);
        own.ns += untilNs - fromNs;
        own.covered.add(fromNs, untilNs);
      }
    }
  }

  #totalsOf(slice: Slice): SliceTotals {
    return getOrAdd(this.#bySlice, slice, () => ({ ns: 0, covered: new CoveredTime(STRETCHES_OF_SLICE) }));
  }

  readonly mean = (slice: Slice): number => (this.#bySlice.get(slice)?.ns ?? 0) / lengthOf(slice);
  /** The share of the slice in which at least one interval was open. */
  readonly share = (slice: Slice): number => (this.#bySlice.get(slice)?.covered.ns ?? 0) / lengthOf(slice);
}

export class Queue {
  readonly open = new Occupancy();
  /** Those of the open ones that waited for a thread or a worker. */
  readonly waiting = new Occupancy();
  calls = 0;
  #following = 0;
  /** The calls that began while none was open. */
  #first = 0;
  /** The calls that began right after another began, while one was open. */
  #together = 0;
  #totalNs = 0;
  #longestNs = 0;

  /** `name` is the scope's, the program's, or the requests' method and host. */
  constructor(
    readonly of: 'spans' | 'children' | 'fetches',
    readonly name: string,
    readonly scope?: ScopeData,
  ) {}

  /** Whether calls begin because others have ended, as in a closed loop, and not because they are due. */
  get isClosedLoop(): boolean {
    return this.#following >= LIMIT.closedLoop.share * this.calls;
  }

  /** The calls' total time over the longest call's. Running more than this many at once gains nothing. */
  get pieces(): number {
    return this.#totalNs / this.#longestNs;
  }

  /** How many calls begin together, if each group waits for the last, as with `Promise.all` in a loop. */
  get groupSize(): number | undefined {
    const size = Math.round(this.calls / this.#first);
    return size > 1 &&
      this.#first >= LEAST_CALLS &&
      this.#first + this.#together >= LIMIT.closedLoop.share * this.calls &&
      this.isClosedLoop
      ? size
      : undefined;
  }

  /** `starts` are in order. */
  add(slices: Slice[], starts: Float64Array, elapsed: Float64Array, waitedNs?: Float64Array): void {
    this.open.add(slices, starts, elapsed, () => true);
    if (waitedNs) this.waiting.add(slices, starts, waitedNs, Boolean);
    const ends = endsOf(starts, elapsed);
    if (!isAscending(ends)) ends.sort();
    const nearNs = (LIMIT.closedLoop.gap * (ends[ends.length - 1] - starts[0])) / starts.length;
    let ended = 0;
    for (let row = 0; row < starts.length; row++) {
      const startNs = starts[row];
      while (ends[ended] <= startNs) ended++;
      if (ended === row) this.#first++;
      else if (startNs - starts[row - 1] <= nearNs) this.#together++;
      this.#totalNs += elapsed[row];
      this.#longestNs = Math.max(this.#longestNs, elapsed[row]);
      if (startNs - (ended > 0 ? ends[ended - 1] : starts[0]) <= nearNs) this.#following++;
    }
    this.calls += starts.length;
  }
}

export class Queues {
  readonly #slicesByRun: Map<number, Slice[]>;
  readonly #ofScopes = new Map<ScopeData, Queue>();
  readonly #others: Queue[] = [];

  constructor({ children, fetches }: Recording, slices: Slice[]) {
    this.#slicesByRun = groupBy(slices, ({ run }) => run);
    const started = children.flatMap(({ command, start, run, elapsedNs }) =>
      command && start !== undefined ? { name: programOf(command), start, run, elapsedNs } : [],
    );
    this.#addAll('children', started);
    this.#addAll('fetches', fetches);
  }

  #addAll(of: Queue['of'], all: Recording['fetches']): void {
    for (const [name, alike] of groupBy(
      all.toSorted((a, b) => a.start - b.start),
      (each) => each.name,
    )) {
      const queue = new Queue(of, name);
      this.#others.push(queue);
      for (const [run, own] of groupBy(alike, (each) => each.run)) {
        const [starts, lengths] = [
          Float64Array.from(own, ({ start }) => start),
          Float64Array.from(own, ({ elapsedNs }) => elapsedNs),
        ];
        queue.add(this.#slicesByRun.get(run) ?? [], starts, lengths);
      }
    }
  }

  add(scope: ScopeData, { run, pass, isSpan, start, elapsed, causes }: CallTable): void {
    const slices = this.#slicesByRun.get(run);
    if (!slices || pass > 0 || !isSpan || scope.device !== undefined) return;
    const queue = getOrAdd(this.#ofScopes, scope, () => new Queue('spans', scope.name, scope));
    queue.add(slices, start, elapsed, causes?.get('thread-pool')?.values);
  }

  of(scope: ScopeData): Queue | undefined {
    return this.#ofScopes.get(scope);
  }

  get all(): Queue[] {
    return [...this.#ofScopes.values(), ...this.#others];
  }
}
