// A stream that a stage follows. Its patches are on only while it is open and something listens.
import type { Stream } from 'node:stream';
import { type Cancel, every } from '../addon/clock.js';
import { addon } from '../addon/load.js';
import { onClose } from './on-close.js';
import { methodPatch, type Patch } from './patches.js';
import type { StageMember } from './stage-member.js';

// Nothing tells this thread when another starts a capture, so it checks this often.
const LOOK_MS = 100;

const followed = new Set<WeakRef<FollowedStream>>();
let stopLooking: Cancel | undefined;

export const isListening = (): boolean => addon !== undefined && (addon.isCapturing() || addon.isNvtxToolAttached());

export class FollowedStream<S extends Stream = Stream> {
  /** Sets the state from what the stream shows, for work that began before the patches were on. */
  guessState: (() => void) | undefined;
  readonly #patches: Patch[] = [];
  readonly #self = new WeakRef(this);
  #isPatched = false;
  #isGuessing = false;

  constructor(
    readonly stream: S,
    readonly member: StageMember,
  ) {}

  /** Patches or restores this thread's streams, after a capture may have started or stopped. */
  static refreshAll(): void {
    const isWanted = isListening();
    const streams = [...followed];
    // Wrappers come off in the opposite order.
    for (const reference of isWanted ? streams : streams.reverse()) {
      const stream = reference.deref();
      if (!stream) followed.delete(reference);
      else if (stream.member.isFinished) stream.#forget();
      else stream.#refresh(isWanted);
    }
    if (followed.size > 0) return;
    stopLooking?.();
    stopLooking = undefined;
  }

  add(patch: Patch): void {
    this.#patches.push(patch);
  }

  wrap(name: string, around: Parameters<typeof methodPatch>[2]): void {
    this.add(methodPatch(this.stream, name, around));
  }

  /** The method starts work, and `then` runs just before the callback that ends it. */
  wrapWork(name: string, then: () => void): void {
    this.wrap(name, (proceed, args) => {
      const callback = args.at(-1) as (...results: unknown[]) => unknown;
      this.noteStart();
      this.member.turnTo();
      return proceed(...args.slice(0, -1), (...results: unknown[]) => {
        then();
        return callback(...results);
      });
    });
  }

  /** A patch has seen a piece of work begin, so the state is known from here on. */
  noteStart(): void {
    this.#isGuessing = false;
  }

  /** Call it once the adapters have added their patches. */
  start(): void {
    if (Reflect.get(this.stream, 'closed') === true) return;
    // The listener also keeps this object alive for as long as the stream is.
    onClose(this.stream, () => this.#forget());
    followed.add(this.#self);
    stopLooking ??= every(LOOK_MS, () => FollowedStream.refreshAll());
    this.#setPatched(isListening());
  }

  #refresh(isWanted: boolean): void {
    if (isWanted !== this.#isPatched) {
      this.#setPatched(isWanted);
      this.#isGuessing = isWanted;
    }
    if (this.#isGuessing) this.guessState?.();
  }

  #setPatched(isPatched: boolean): void {
    this.#isPatched = isPatched;
    this.member.setPaused(!isPatched);
    if (isPatched) for (const patch of this.#patches) patch.apply();
    else this.#removePatches();
  }

  #removePatches(): void {
    for (const patch of [...this.#patches].reverse()) patch.remove();
  }

  #forget(): void {
    followed.delete(this.#self);
    this.#removePatches();
  }
}
