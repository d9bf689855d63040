import { ADDRESS, DETAIL, ID_TYPES, sendLeaveState, SIGNAL, words } from '../addon/mailbox.js';

export type WaitSide = 'input' | 'output';

// Indexes into STAGE_STATES, and one more for time that is not the stage's.
const [BUSY, STARVED, BLOCKED, INACTIVE] = [0, 1, 2, 3];

/**
 * One stage's state on one thread. Each of its open iterators and streams is a worker, and the stage
 * is busy while any worker is not waiting.
 */
export class StageClock {
  readonly #address: number;
  readonly #waits = { input: 0, output: 0 };
  #workers = 0;
  #state = INACTIVE;

  constructor(id: number) {
    this.#address = id * ID_TYPES;
  }

  /** Ends a wait on one side, begins one on the other, or both at once. */
  changeWait(from: WaitSide | undefined, to: WaitSide | undefined): void {
    if (from) this.#waits[from]--;
    if (to) this.#waits[to]++;
    const { input, output } = this.#waits;
    this.#enter(input + output < Math.max(1, this.#workers) ? BUSY : output > 0 ? BLOCKED : STARVED);
  }

  /** A worker starts by working or by waiting. */
  join(waitingOn?: WaitSide): void {
    this.#workers++;
    this.changeWait(undefined, waitingOn);
  }

  leave(waitingOn?: WaitSide): void {
    if (waitingOn) this.#waits[waitingOn]--;
    if (--this.#workers + this.#waits.input + this.#waits.output === 0) this.#enter(INACTIVE);
    else this.changeWait(undefined, undefined);
  }

  #enter(state: number): void {
    if (state === this.#state) return;
    if (words[SIGNAL] !== 0) {
      words[ADDRESS] = this.#address;
      words[DETAIL] = this.#state;
      sendLeaveState();
    }
    this.#state = state;
  }
}
