import { Misuse } from '../../protocol/misuse.js';
import { countMisuse } from './post.js';
import type { Trace } from './trace.js';

/** A call that may cross `await` and overlap others. */
export interface Span<Field extends string = never, Label extends string = never> extends Disposable {
  end(): void;
  set(field: Field, value: number | bigint): void;
  /** Says what it is, such as its file. */
  label(name: Label, text: string): void;
  /** Gives it another key, for a decoder that learns the timestamp at the end. */
  setId(id: number | bigint): void;
}

function nothing(): void {
  // Nobody listened when this span started.
}

export const IDLE_SPAN: Span<string, string> = Object.freeze({
  end: nothing,
  set: nothing,
  label: nothing,
  setId: nothing,
  [Symbol.dispose]: nothing,
});

/**
 * What the program gets of a trace.
 * @internal
 */
export class RecordedSpan implements Span<string, string> {
  readonly #trace: Trace;
  readonly #address: number;

  constructor(trace: Trace, address: number) {
    this.#trace = trace;
    this.#address = address;
  }

  end(): void {
    if (this.#trace.isOpen) this.#trace.finish();
    else countMisuse(this.#address, Misuse.spanEndedTwice);
  }

  set(field: string, value: number | bigint): void {
    this.#trace.set(field, value);
  }

  label(name: string, text: string): void {
    this.#trace.label(name, text);
  }

  setId(id: number | bigint): void {
    this.#trace.setId(id);
  }

  [Symbol.dispose](): void {
    this.#trace.finish();
  }
}
