import { ADDRESS, DETAIL, ID_TYPES, SIGNAL } from '../../protocol/mailbox.js';
import { BETWEEN_WAITS, BLOCKED, BUSY, INACTIVE, STARVED } from '../../protocol/stage-states.js';
import { sendChangeState, words } from '../addon/mailbox.js';

export type WaitSide = 'input' | 'output';

const clocks: StageClock[] = [];

/**
 * One stage's state on one thread. Each of its open iterators and streams is a member, and the stage
 * is busy while any member is not waiting.
 */
export class StageClock {
  /** Called after any stage of this thread has changed its state. */
  static readonly watchers = new Set<() => void>();
  static #busyClocks = 0;

  readonly #address: number;
  readonly #waits = { input: 0, output: 0 };
  #members = 0;
  // Open `output` generators. One that reads an `input` is the same member as that iterator.
  #producers = 0;
  #state = INACTIVE;

  constructor(id: number) {
    this.#address = id * ID_TYPES;
    clocks.push(this);
  }

  /** Tells a new capture of this thread's stages, which may be stuck and never change again. */
  static announceAll(): void {
    for (const clock of clocks) if (clock.#state < BETWEEN_WAITS) clock.#send(clock.#state);
  }

  get isAnotherBusy(): boolean {
    return StageClock.#busyClocks > Number(this.#state === BUSY);
  }

  /** Ends a wait on one side, begins one on the other, or both at once. */
  changeWait(from: WaitSide | undefined, to: WaitSide | undefined): void {
    if (from) this.#waits[from]--;
    if (to) this.#waits[to]++;
    const { input, output } = this.#waits;
    if (input + output < Math.max(this.#members, this.#producers)) this.#enter(BUSY);
    else this.#enter(output > 0 ? BLOCKED : input > 0 ? STARVED : BETWEEN_WAITS);
  }

  /** A member starts by working or by waiting. */
  join(waitingOn?: WaitSide): void {
    this.#members++;
    this.changeWait(undefined, waitingOn);
  }

  leave(waitingOn?: WaitSide): void {
    if (waitingOn) this.#waits[waitingOn]--;
    this.#members--;
    this.#afterLeaving();
  }

  joinAsProducer(): void {
    this.#producers++;
    this.changeWait(undefined, undefined);
  }

  leaveAsProducer(): void {
    this.#producers--;
    this.#afterLeaving();
  }

  #afterLeaving(): void {
    if (this.#members + this.#producers + this.#waits.input + this.#waits.output === 0) this.#enter(INACTIVE);
    else this.changeWait(undefined, undefined);
  }

  #enter(state: number): void {
    if (state === this.#state) return;
    this.#send(state);
    StageClock.#busyClocks += Number(state === BUSY) - Number(this.#state === BUSY);
    this.#state = state;
    for (const watcher of StageClock.watchers) watcher();
  }

  #send(next: number): void {
    if (words[SIGNAL] === 0) return;
    words[ADDRESS] = this.#address;
    words[DETAIL] = (this.#state << 8) | next;
    sendChangeState();
  }
}
