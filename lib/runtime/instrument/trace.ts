// One span from its start to its end. Programs, integrations and `--wrap` all make theirs here.
import { ADDRESS, CHAIN, DETAIL, SPAN } from '../../protocol/mailbox.js';
import { Misuse } from '../../protocol/misuse.js';
import {
  numbers,
  sendDiscardSpan,
  sendEndSpan,
  sendFailSpan,
  sendSetOnSpan,
  sendSetSpanId,
  sendStartSpan,
  words,
} from '../addon/mailbox.js';
import { type Context, openCallOf } from '../links/context.js';
import { links } from '../links/links.js';
import type { Declaration } from './declaration.js';
import { type GivenLabels, sendLabel, sendLabels } from './labels.js';
import { countMisuse, postField, postId } from './post.js';

/** One scope's open spans on this thread. It holds none of them, so those never ended cannot leak. */
export class OpenSpans {
  count = 0;
  // With one span open, the sum is its handle.
  sumOfHandles = 0;
  readonly fields: readonly string[];
  readonly labels: readonly string[];

  constructor(
    readonly address: number,
    readonly declaration: Declaration,
  ) {
    this.fields = declaration.fields ?? [];
    this.labels = declaration.labels ?? [];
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

  label(handle: number, name: string, text: unknown): void {
    sendLabel(this.address, handle, this.labels, name, text);
  }

  /** The handle of the only open span. With several, it is 0 and the misuse is counted. */
  only(): number {
    if (this.count === 1) return this.sumOfHandles;
    countMisuse(this.address, this.count === 0 ? Misuse.setWithoutCall : Misuse.ambiguousSet);
    return 0;
  }
}

export class Trace {
  readonly #spans: OpenSpans;
  readonly handle: number;
  readonly #afterEnd: (() => void) | undefined;
  /** Only a frame's span, or a span inside one, has a context. */
  readonly context: Context | undefined;
  isOpen = true;

  /** Its code runs from now on, until another context is entered. */
  constructor(spans: OpenSpans, id: unknown, afterEnd?: () => void) {
    const { address, declaration } = spans;
    const isFrame = declaration.kind === 'frames';
    // A library's span runs none of the program's code, so the addon alone sees all that it waits for.
    if (isFrame && declaration.madeBy !== 'library') links?.follow();
    const parent = links && openCallOf(links.current);
    const linking = isFrame || parent ? links : undefined;
    const chain = linking?.isFollowed ? (linking.joinChain(address) ?? linking.newChain(address)) : undefined;
    postId(address, id);
    words[DETAIL] = Number(linking !== undefined);
    numbers[SPAN] = parent?.handle ?? 0;
    numbers[CHAIN] = chain && (id === undefined || declaration.madeBy === 'wrap') ? chain.number : 0;
    sendStartSpan();
    this.handle = numbers[SPAN];
    this.#spans = spans;
    this.#afterEnd = afterEnd;
    spans.count++;
    spans.sumOfHandles += this.handle;
    this.context = linking?.open(this.handle, parent, chain);
  }

  set(field: string, value: number | bigint): void {
    if (this.#mayChange()) this.#spans.set(this.handle, field, value);
  }

  setId(id: number | bigint): void {
    if (this.#mayChange()) this.#spans.setId(this.handle, id);
  }

  label(name: string, text: string): void {
    if (this.#mayChange()) this.#spans.label(this.handle, name, text);
  }

  describe(labels: GivenLabels): void {
    if (this.isOpen) sendLabels(this.#spans.address, this.handle, this.#spans.labels, labels);
  }

  #mayChange(): boolean {
    if (!this.isOpen) countMisuse(this.#spans.address, Misuse.setWithoutCall);
    return this.isOpen;
  }

  /** Runs more of its code, where no hook could know that it is the span's. */
  within<T>(work: () => T): T {
    const outer = links?.current;
    if (!outer || !this.context) return work();
    links?.enter(this.context);
    try {
      return work();
    } finally {
      links?.enter(outer);
    }
  }

  /** Whoever waits for this promise goes on with the same frame. */
  passOn<T>(result: T): T {
    if (this.context?.chain && result instanceof Promise) links?.passOn(result, this.context.chain);
    return result;
  }

  /** It may be called again, to no effect. */
  readonly finish = (hasFailed = false): void => {
    if (this.isOpen && hasFailed) this.#send(sendFailSpan);
    this.#close(sendEndSpan);
  };

  /** Drops a span that turned out to be no call. It leaves no record. */
  discard(): void {
    this.#close(sendDiscardSpan);
  }

  #send(message: () => void): void {
    words[ADDRESS] = this.#spans.address;
    numbers[SPAN] = this.handle;
    message();
  }

  #close(message: () => void): void {
    if (!this.isOpen) return;
    const call = this.context?.call;
    if (call) links?.beforeResuming?.(call);
    this.#send(message);
    this.isOpen = false;
    this.#spans.count--;
    this.#spans.sumOfHandles -= this.handle;
    if (call) call.isOpen = false;
    // Code that still runs in this span's context now belongs to the enclosing call.
    if (call) links?.enter(links.current);
    this.#afterEnd?.();
  }
}
