import type { Readable, Writable } from 'node:stream';
import { addon } from '../addon/load.js';
import { ID_TYPES } from '../addon/mailbox.js';
import { Misuse } from '../misuse.js';
import { finishAfter, isThenable } from '../settle.js';
import { type Declaration, fullNameOf } from './declaration.js';
import { countMisuse } from './post.js';
import { Scope } from './scope.js';
import { StageClock, type WaitSide } from './stage-clock.js';
import { type AnyIterable, observeInput, observeOutput } from './stage-iterators.js';
import { observeStream } from './stage-streams.js';
import { StageWorker } from './stage-worker.js';

/** A pipeline stage. Its time is busy, except while it is starved of input or blocked on output. */
export class Stage {
  readonly fullName: string;
  readonly #id: number;
  readonly #clock: StageClock;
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
    if (typeof awaited !== 'function')
      return isThenable(awaited) ? finishAfter(() => awaited, this.#beginWait(side)) : awaited;
    this.#clock.changeWait(undefined, side);
    this.#waitRange?.begin();
    try {
      const result: unknown = (awaited as () => unknown)();
      return isThenable(result) ? finishAfter(() => result, this.#beginWait(side)) : result;
    } finally {
      this.#waitRange?.end();
      this.#clock.changeWait(side, undefined);
    }
  }

  /** Returns an iterable to read in place of `source`. The stage is starved while it waits for an item. */
  input<T>(source: AnyIterable<T>): AsyncIterableIterator<T> {
    return observeInput(source, new StageWorker(this.#clock, this.#waitRange));
  }

  /** For the stage's own generator, where no other stage's `input` reads it. The stage is blocked between two pulls. */
  output<T>(source: AnyIterable<T>): AsyncIterableIterator<T> {
    return observeOutput(source, this.#clock, () => this.#beginWait('output'));
  }

  /** Follows a Transform, Writable or Readable, and returns it. It is busy until its callback. */
  stream<S extends Readable | Writable>(stream: S): S {
    observeStream(stream, new StageWorker(this.#clock, this.#waitRange));
    return stream;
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
