import type { Scope } from '../instrument/scope.js';
import type { Span } from '../instrument/span.js';
import type { StageClock, WaitSide } from './stage-clock.js';

/** An iterator or a stream of a stage. It is active from its first `turnTo` to its `finish`. */
export class StageMember {
  waitingOn: WaitSide | undefined;
  #phase: 'new' | 'active' | 'finished' = 'new';
  #range: Span | undefined;
  #isPaused = false;

  constructor(
    readonly clock: StageClock,
    readonly waitRange: Scope | undefined,
  ) {}

  get isFinished(): boolean {
    return this.#phase === 'finished';
  }

  /** Without a side, it turns to work. */
  turnTo(side?: WaitSide): void {
    if (this.#isPaused || this.#phase === 'finished' || (this.#phase === 'active' && side === this.waitingOn)) return;
    this.#range?.end();
    if (this.#phase === 'new') this.clock.join(side);
    else this.clock.changeWait(this.waitingOn, side);
    this.#phase = 'active';
    this.waitingOn = side;
    this.#range = side && this.waitRange?.start();
  }

  /** While it is paused, it is no part of its stage, because its state cannot be seen. */
  setPaused(isPaused: boolean): void {
    this.#isPaused = isPaused;
    if (isPaused && this.#phase === 'active') this.#leave('new');
  }

  readonly finish = (): void => this.#leave('finished');

  #leave(phase: 'new' | 'finished'): void {
    if (this.#phase === 'active') {
      this.#range?.end();
      this.clock.leave(this.waitingOn);
    }
    this.#phase = phase;
    this.#range = this.waitingOn = undefined;
  }
}
