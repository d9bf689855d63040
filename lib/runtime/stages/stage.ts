import type { Readable, Writable } from 'node:stream';
import { ID_TYPES } from '../../protocol/mailbox.js';
import { Misuse } from '../../protocol/misuse.js';
import { addon } from '../addon/load.js';
import { type Declaration, fullNameOf } from '../instrument/declaration.js';
import { countMisuse } from '../instrument/post.js';
import { Scope } from '../instrument/scope.js';
import { finishAfter, hasNativeThen, isThenable } from '../instrument/settle.js';
import { followInputStream } from './adapters/input-stream.js';
import { isListening } from './followed-stream.js';
import { hasMethod } from './patches.js';
import { StageClock, type WaitSide } from './stage-clock.js';
import { type AnyIterable, observeInput, observeOutput, observeSource } from './stage-iterators.js';
import { StageMember } from './stage-member.js';
import { followStream, isNodeStream } from './stage-streams.js';

/** A pipeline stage. Its time is busy, except while it is starved of input or blocked on output. */
export class Stage {
  readonly fullName: string;
  readonly #id: number;
  readonly #clock: StageClock;
  readonly #streams = new WeakSet<object>();
  // Under a tool, the stage's NVTX range, which is named `wait`.
  readonly #waitRange: Scope | undefined;

  /** @internal */
  constructor(id: number, declaration: Declaration) {
    this.fullName = fullNameOf(declaration);
    this.#id = id;
    this.#clock = new StageClock(id);
    this.#waitRange = addon?.isNvtxToolAttached() ? new Scope(id, declaration) : undefined;
  }

  /** Counts the time until a promise settles, or until a function returns, as waiting. Returns the result. */
  wait<T>(fn: () => T, side?: WaitSide): T;
  wait<T>(promise: PromiseLike<T>, side?: WaitSide): Promise<T>;
  // eslint-disable-next-line @typescript-eslint/unified-signatures -- merged with the first, it would come before promises
  wait<T>(value: T, side?: WaitSide): T;
  wait(awaited: unknown, named: unknown = 'input'): unknown {
    const side = named === 'output' ? named : 'input';
    if (side !== named) countMisuse(this.#id * ID_TYPES, Misuse.badSide);
    if (typeof awaited !== 'function') return this.#waitFor(awaited, side);
    this.#clock.changeWait(undefined, side);
    this.#waitRange?.begin();
    try {
      return this.#waitFor((awaited as () => unknown)(), side);
    } finally {
      this.#waitRange?.end();
      this.#clock.changeWait(side, undefined);
    }
  }

  /** Returns what to read in place of `source`: a Node stream itself. The stage is starved while it waits for an item. */
  input<S extends Readable>(source: S): S;
  input<T>(source: AnyIterable<T>): AsyncIterableIterator<T>;
  input(source: AnyIterable<unknown>): AsyncIterable<unknown> {
    const newMember = (): StageMember => new StageMember(this.#clock, this.#waitRange);
    if (!hasMethod(source, 'pipe') || !hasMethod(source, Symbol.asyncIterator))
      return observeInput(source, newMember());
    if (addon) followInputStream(source as Readable, newMember);
    return source as Readable;
  }

  /** For the stage's own generator, where no other stage's `input` reads it. The stage is blocked between two pulls. */
  output<S extends Readable>(source: S): S;
  output<T>(source: AnyIterable<T>): AsyncIterableIterator<T>;
  output(source: AnyIterable<unknown>): AsyncIterable<unknown> {
    if (hasMethod(source, 'pipe') && hasMethod(source, '_read') && isNodeStream(source)) return this.stream(source);
    if (hasMethod(source, 'pipe') || hasMethod(source, 'pipeTo'))
      return observeSource(source, new StageMember(this.#clock, this.#waitRange));
    return observeOutput(source, this.#clock, () => this.#beginWait('output'));
  }

  /** Follows a Transform, Writable or Readable, and returns it. It is busy until its callback. */
  stream<S extends Readable | Writable>(stream: S): S {
    if (this.#streams.has(stream)) return stream;
    followStream(stream, new StageMember(this.#clock, this.#waitRange));
    this.#streams.add(stream);
    return stream;
  }

  #waitFor(awaited: unknown, side: WaitSide): unknown {
    if (!isThenable(awaited) || !(hasNativeThen(awaited) || isListening())) return awaited;
    return finishAfter(
      () => awaited,
      this.#beginWait(side),
      () => countMisuse(this.#id * ID_TYPES, Misuse.frozenThenable),
    );
  }

  #beginWait(side: WaitSide): () => void {
    this.#clock.changeWait(undefined, side);
    const range = this.#waitRange?.start();
    return () => {
      range?.end();
      this.#clock.changeWait(side, undefined);
    };
  }
}
