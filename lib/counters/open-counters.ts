import { addon, loadFailure } from '../addon/load.js';
import type { EventList, EventStatus, NativeCounters, Threads } from '../addon/types.js';
import { checkChoice, checkFunction, checkOptions } from '../checks.js';
import { FramescopeError } from '../errors.js';
import { estimateReason, MISSING_REASONS, unpackCount } from '../packed-count.js';
import { isThenable } from '../settle.js';
import { eventListOf } from './event-list.js';

export interface Measurement<T, Event extends string = string> {
  value: T;
  /** Nanoseconds. */
  elapsed: number;
  counts: Record<Event, number | null>;
  /** Why a count is `null`. */
  unavailable: Partial<Record<Event, string>>;
  /** Why a count is not exact. */
  estimates: Partial<Record<Event, string>>;
}

type Measured<T, Event extends string> = 0 extends 1 & T
  ? Measurement<T, Event>
  : [T] extends [never]
    ? Measurement<never, Event>
    : T extends PromiseLike<infer Value>
      ? Promise<Measurement<Value, Event>>
      : Measurement<T, Event>;

/** Counters that need no capture. They belong to the thread that opened them. */
export class Counters<Event extends string = string> implements Disposable {
  /** The events that cannot be counted here, each with its reason. */
  readonly unavailable: Partial<Record<Event, string>>;
  /** How each event is counted. */
  readonly events: readonly EventStatus[];
  /** Whether hardware counters are read without a system call. */
  readonly readsInUserSpace: boolean;

  readonly #native: NativeCounters | undefined;
  readonly #stateWords: number;
  #isClosed = false;

  /** @internal */
  constructor(list: EventList, threads: Threads) {
    this.#native = addon && new addon.Counters(list, threads);
    const described = this.#native?.describe();
    this.#stateWords = described?.stateWords ?? 0;
    this.readsInUserSpace = described?.readsInUserSpace ?? false;
    this.events = described
      ? (JSON.parse(described.events) as EventStatus[])
      : list.events.map(({ name }) => ({ name, source: 'none', reason: loadFailure }));
    this.unavailable = byName(this.events, ({ source, reason }) => (source === 'none' ? reason : undefined));
  }

  /** Counts while `fn` runs. If it returns a promise, counts until that settles, and returns one. */
  measure<T>(fn: () => T): Measured<T, Event>;
  measure(fn: () => unknown): unknown {
    checkFunction(fn, 'The argument of measure()');
    if (this.#isClosed)
      throw new FramescopeError('counters-closed', 'These counters are closed. Open new ones with openCounters().');
    const state = new BigUint64Array(this.#stateWords);
    const startNs = process.hrtime.bigint();
    this.#native?.begin(state);
    const value = fn();
    if (!isThenable(value)) return this.#toMeasurement(value, this.#native?.end(state), startNs);
    return Promise.resolve(value).then((settled) =>
      this.#toMeasurement(settled, this.#isClosed ? undefined : this.#native?.end(state), startNs),
    );
  }

  close(): void {
    this.#isClosed = true;
    this.#native?.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }

  #toMeasurement(value: unknown, words: BigUint64Array | undefined, startNs: bigint): Measurement<unknown> {
    const elapsed = Number(words?.[0] ?? process.hrtime.bigint() - startNs);
    const packed = (index: number): number => Number(words?.[index + 1] ?? 1);
    const isMissing = (index: number): boolean => Number.isNaN(unpackCount(packed(index)));
    return {
      value,
      elapsed,
      counts: byName(this.events, (_, index) => (isMissing(index) ? null : unpackCount(packed(index)))) as Record<
        string,
        number | null
      >,
      unavailable: byName(this.events, ({ source, reason }, index) =>
        source === 'none' ? reason : MISSING_REASONS.at(packed(index)),
      ),
      estimates: byName(this.events, ({ source, approximate }, index) => {
        if (isMissing(index)) return undefined;
        return packed(index) % 2 === 1 ? estimateReason(source) : approximate;
      }),
    };
  }
}

function byName<Event extends string, T>(
  events: readonly EventStatus[],
  valueOf: (event: EventStatus, index: number) => T | undefined,
): Partial<Record<Event, T>> {
  const entries = events.map((event, index) => [event.name, valueOf(event, index)] as const);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined)) as Partial<Record<Event, T>>;
}

/** Opens counters for the calling thread, or with `threads: 'process'` for all threads. */
export function openCounters<const Event extends string>(
  events: readonly Event[],
  options: { threads?: Threads } = {},
): Counters<Event> {
  checkOptions(options, ['threads'], 'openCounters()');
  const { threads = 'self' } = options;
  checkChoice(threads, ['self', 'process'], 'threads');
  return new Counters(eventListOf(events), threads);
}
