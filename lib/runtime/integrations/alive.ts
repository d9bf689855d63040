// Counts a library's objects that hold native memory until they are freed, or collected.
import { attempt } from '../../base/errors.js';
import { isHeard, newNoteId, note } from './recording.js';

// The count is noted from this size on, whenever it has changed by this share. It need not be exact.
const NOTED = { least: 16, share: 0.05 };

export class AliveCount {
  readonly #alive = new WeakSet<object>();
  // A WeakRef would keep its object until the event loop turns.
  readonly #collected = new FinalizationRegistry<undefined>(() => attempt(() => this.#change(-1)));
  #id: string | undefined;
  #count = 0;
  #noted = 0;

  /** `freedBy` is the method that the user should call. */
  constructor(
    readonly kind: string,
    readonly freedBy: string,
  ) {}

  add(made: object): void {
    if (!isHeard() || this.#alive.has(made)) return;
    this.#alive.add(made);
    this.#collected.register(made, undefined, made);
    this.#change(1);
  }

  delete(freed: object): void {
    if (!this.#alive.delete(freed)) return;
    this.#collected.unregister(freed);
    this.#change(-1);
  }

  #change(by: number): void {
    const count = (this.#count += by);
    if (Math.abs(count - this.#noted) < Math.max(NOTED.least, NOTED.share * this.#noted)) return;
    this.#noted = count;
    note({ type: 'alive', id: (this.#id ??= newNoteId()), kind: this.kind, freedBy: this.freedBy, count });
  }
}
