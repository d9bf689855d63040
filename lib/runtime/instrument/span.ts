import { ADDRESS, SPAN } from '../../protocol/mailbox.js';
import { Misuse } from '../../protocol/misuse.js';
import {
  numbers,
  sendDiscardSpan,
  sendEndSpan,
  sendFailSpan,
  sendSetOnSpan,
  sendSetSpanId,
  sendStartSpan,
  sendSuspendSpan,
  words,
} from '../addon/mailbox.js';
import { countMisuse, postField, postId } from './post.js';

/** A call that may cross `await` and overlap others. */
export interface Span<Field extends string = never> extends Disposable {
  end(): void;
  set(field: Field, value: number | bigint): void;
  /** Gives it another key, for a decoder that learns the timestamp at the end. */
  setId(id: number | bigint): void;
}

/**
 * A span for the integrations, which know more of a call than a program would tell.
 * @internal
 */
export interface SteeredSpan extends Pick<Span<string>, 'end' | 'set' | 'setId'> {
  /** Its synchronous start is over. */
  suspend(): void;
  /** Marks it as failed. It must still be ended. */
  fail(): void;
  /** It has turned out to be no call, and leaves no record. */
  discard(): void;
}

const RESOLVED = Promise.resolve();

function nothing(): void {
  // Nobody listened when this span started.
}

export const IDLE_SPAN: Span<string> = Object.freeze({
  end: nothing,
  set: nothing,
  setId: nothing,
  [Symbol.dispose]: nothing,
});

/** One scope's open spans on this thread. It holds none of them, so those never ended cannot leak. */
export class OpenSpans {
  count = 0;
  // With one span open, the sum is its handle.
  #sumOfHandles = 0;
  // The span from start() whose synchronous start may still be running.
  #unsuspended = 0;
  #isSuspensionDue = false;

  constructor(
    readonly address: number,
    readonly fields: readonly string[],
    readonly hasCauses: boolean,
  ) {}

  start(id: unknown): number {
    if (this.#unsuspended !== 0) this.#suspendLatest();
    postId(this.address, id);
    sendStartSpan();
    const handle = numbers[SPAN];
    this.count++;
    this.#sumOfHandles += handle;
    return handle;
  }

  /** Says that its synchronous start is over. */
  suspend(handle: number): void {
    if (!this.hasCauses) return;
    words[ADDRESS] = this.address;
    numbers[SPAN] = handle;
    sendSuspendSpan();
  }

  /** Without a function to return from, that is at the next microtask, or when the next span starts. */
  suspendSoon(handle: number): void {
    if (!this.hasCauses) return;
    this.#unsuspended = handle;
    if (this.#isSuspensionDue) return;
    this.#isSuspensionDue = true;
    void RESOLVED.then(this.#suspendWhenDue);
  }

  readonly #suspendWhenDue = (): void => {
    this.#isSuspensionDue = false;
    if (this.#unsuspended !== 0) this.#suspendLatest();
  };

  #suspendLatest(): void {
    this.suspend(this.#unsuspended);
    this.#unsuspended = 0;
  }

  end(handle: number, isDiscarded: boolean): void {
    if (handle === this.#unsuspended) this.#unsuspended = 0;
    words[ADDRESS] = this.address;
    numbers[SPAN] = handle;
    if (isDiscarded) sendDiscardSpan();
    else sendEndSpan();
    this.count--;
    this.#sumOfHandles -= handle;
  }

  set(handle: number, field: string, value: unknown): void {
    if (!postField(this.address, this.fields, field, value)) return;
    numbers[SPAN] = handle;
    sendSetOnSpan();
  }

  setId(handle: number, id: unknown): void {
    postId(this.address, id);
    numbers[SPAN] = handle;
    sendSetSpanId();
  }

  fail(handle: number): void {
    words[ADDRESS] = this.address;
    numbers[SPAN] = handle;
    sendFailSpan();
  }

  /** The handle of the only open span. With several, it is 0 and the misuse is counted. */
  only(): number {
    if (this.count === 1) return this.#sumOfHandles;
    countMisuse(this.address, this.count === 0 ? Misuse.setWithoutCall : Misuse.ambiguousSet);
    return 0;
  }
}

export class RecordedSpan implements Span<string> {
  readonly #spans: OpenSpans;
  readonly #handle: number;
  readonly #afterEnd: (() => void) | undefined;
  #isOpen = true;

  constructor(spans: OpenSpans, id: unknown, afterEnd?: () => void) {
    this.#afterEnd = afterEnd;
    this.#spans = spans;
    this.#handle = spans.start(id);
  }

  end(): void {
    if (this.#isOpen) this[Symbol.dispose]();
    else countMisuse(this.#spans.address, Misuse.spanEndedTwice);
  }

  set(field: string, value: number | bigint): void {
    if (this.#isOpen) this.#spans.set(this.#handle, field, value);
    else countMisuse(this.#spans.address, Misuse.setWithoutCall);
  }

  setId(id: number | bigint): void {
    if (this.#isOpen) this.#spans.setId(this.#handle, id);
    else countMisuse(this.#spans.address, Misuse.setWithoutCall);
  }

  /** The program gets the span itself, so what only its scope may do is no method of it. */
  static handleOf(span: RecordedSpan): number {
    return span.#handle;
  }

  /** @internal */
  static steer(span: RecordedSpan): SteeredSpan {
    return {
      set: (field, value) => span.set(field, value),
      setId: (id) => span.setId(id),
      suspend: () => span.#spans.suspend(span.#handle),
      fail: () => span.#spans.fail(span.#handle),
      end: () => span.#close(false),
      discard: () => span.#close(true),
    };
  }

  [Symbol.dispose](): void {
    this.#close(false);
  }

  #close(isDiscarded: boolean): void {
    if (!this.#isOpen) return;
    this.#spans.end(this.#handle, isDiscarded);
    this.#isOpen = false;
    this.#afterEnd?.();
  }
}
