import { checkChoice, checkFunction, checkOptions } from '../../base/checks.js';
import { FramescopeError } from '../../base/errors.js';
import { estimateReason, MISSING_REASONS, unpackCount } from '../../protocol/packed-count.js';
import { addon, loadFailure } from '../addon/load.js';
import type { EventList, EventStatus, NativeCounters, Threads } from '../addon/types.js';
import { isThenable } from '../instrument/settle.js';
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

const CAVEATS = {
  shared: 'shared with another measure() that overlapped it',
  self: "the function was awaited, and only the calling thread was counted. For all threads, open with { threads: 'process' }",
};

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
  readonly #threads: Threads | undefined;
  // Measurements whose promises have not settled, and how many have begun in all.
  #pending = 0;
  #begun = 0;
  #isClosed = false;

  /** @internal */
  constructor(list: EventList, threads: Threads | undefined) {
    this.#threads = threads;
    this.#native = addon && new addon.Counters(list, threads ?? 'self');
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
    const beganBesideOthers = this.#pending > 0;
    this.#begun++;
    this.#native?.begin(state);
    const value = fn();
    if (!isThenable(value)) {
      const isShared = beganBesideOthers && this.#threads === 'process';
      return this.#toMeasurement(value, this.#native?.end(state), startNs, isShared ? CAVEATS.shared : undefined);
    }
    const begun = this.#begun;
    this.#pending++;
    return Promise.resolve(value).then(
      (settled) => {
        const words = this.#isClosed ? undefined : this.#native?.end(state);
        this.#pending--;
        const isShared = beganBesideOthers || this.#begun > begun;
        const caveats = [isShared && CAVEATS.shared, !this.#threads && CAVEATS.self];
        return this.#toMeasurement(settled, words, startNs, caveats.filter(Boolean).join('; ') || undefined);
      },
      (error: unknown) => {
        this.#pending--;
        throw error;
      },
    );
  }

  close(): void {
    this.#isClosed = true;
    this.#native?.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }

  #toMeasurement(
    value: unknown,
    words: BigUint64Array | undefined,
    startNs: bigint,
    caveat?: string,
  ): Measurement<unknown> {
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
        const own = packed(index) % 2 === 1 ? estimateReason(source) : approximate;
        return own && caveat ? `${own}; ${caveat}` : (own ?? caveat);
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
  const { threads } = options;
  if (threads !== undefined) checkChoice(threads, ['self', 'process'], 'threads');
  return new Counters(eventListOf(events), threads);
}
