import { ADDRESS, SPAN } from '../../protocol/mailbox.js';
import { Misuse } from '../../protocol/misuse.js';
import { numbers, sendEndSpan, sendSetOnSpan, sendStartSpan, words } from '../addon/mailbox.js';
import { countMisuse, postField, postId } from './post.js';

/** A call that may cross `await` and overlap others. */
export interface Span<Field extends string = never> extends Disposable {
  end(): void;
  set(field: Field, value: number | bigint): void;
}

function nothing(): void {
  // Nobody listened when this span started.
}

export const IDLE_SPAN: Span<string> = Object.freeze({ end: nothing, set: nothing, [Symbol.dispose]: nothing });

/** One scope's open spans on this thread. It holds none of them, so those never ended cannot leak. */
export class OpenSpans {
  count = 0;
  // With one span open, the sum is its handle.
  #sumOfHandles = 0;

  constructor(
    readonly address: number,
    readonly fields: readonly string[],
  ) {}

  start(id: unknown): number {
    postId(this.address, id);
    sendStartSpan();
    const handle = numbers[SPAN];
    this.count++;
    this.#sumOfHandles += handle;
    return handle;
  }

  end(handle: number): void {
    words[ADDRESS] = this.address;
    numbers[SPAN] = handle;
    sendEndSpan();
    this.count--;
    this.#sumOfHandles -= handle;
  }

  set(handle: number, field: string, value: unknown): void {
    if (!postField(this.address, this.fields, field, value)) return;
    numbers[SPAN] = handle;
    sendSetOnSpan();
  }

  setOnOnly(field: string, value: unknown): void {
    if (this.count === 1) this.set(this.#sumOfHandles, field, value);
    else countMisuse(this.address, Misuse.ambiguousSet);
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

  [Symbol.dispose](): void {
    if (!this.#isOpen) return;
    this.#isOpen = false;
    this.#spans.end(this.#handle);
    this.#afterEnd?.();
  }
}
