// Makes one call of FFmpeg's way of working: a send, and the receive that answers it.
//
//   send ─ receive: a frame ─ (the program uses the frame) ─ receive: nothing
//   └────── the call ───────┘
//
// The call ends with its first answer, because a program that gets frames from a generator uses each one before it
// asks for the next. What comes out later, as it does in a flush, is timed as the range `drain`.
import { attempt } from '../../base/errors.js';
import type { GivenLabels } from '../instrument/labels.js';
import type { FrameId, Scope } from '../instrument/scope.js';
import { follow } from '../instrument/settle.js';
import type { Trace } from '../instrument/trace.js';
import { lazyScope } from './recording.js';
import { labelPool } from './threads.js';

/** A span, or a scope with a synchronous call open. */
export type Call = Pick<Trace, 'set' | 'setId' | 'describe' | 'finish' | 'discard'> & Partial<Pick<Trace, 'within'>>;

/** One use of a native method. It gives FFmpeg's status, or a promise of that. */
export interface Step {
  isSync: boolean;
  proceed: () => unknown;
}

/** What is known of a call as it begins. */
export interface Opening {
  scope: Scope<string, string>;
  key?: FrameId;
  labels?: GivenLabels;
  /** For a send that the codec has taken. */
  describe?: Describe;
}

type Describe = (call: Call) => void;

const TRY_AGAIN = -11;
const END_OF_FILE = -0x20464f45;
const QUICK_ANSWER_MICROTASKS = 16;
const RESOLVED = Promise.resolve();
// Saved now, since the program's tests may replace it later.
const nextTick = process.nextTick.bind(process);

const drain = lazyScope('node-av', 'drain');

export const isFailure = (status: number | undefined): boolean =>
  status === undefined || (status < 0 && status !== TRY_AGAIN && status !== END_OF_FILE);

/** Runs a step and tells `done` its status, or undefined if it throws. The program gets the same promise, undelayed. */
export function take({ isSync, proceed }: Step, done: (status: number | undefined) => void): unknown {
  const tell = (status?: unknown): void => attempt(() => done(typeof status === 'number' ? status : undefined));
  let result: unknown;
  try {
    return (result = proceed());
  } finally {
    if (!isSync && result instanceof Promise) void follow(result, (_, status) => tell(status), 'handle');
    else tell(result);
  }
}

// The exchange that has a synchronous call open, between its send and its receive.
let unanswered: Exchange | undefined;
let isCheckDue = false;

function endUnanswered(): void {
  isCheckDue = false;
  unanswered?.stopWaiting();
}

/** Takes a step as the beginning of a call, which `done` ends or discards. */
export function beginWith(
  step: Step,
  { scope, key, labels }: Opening,
  done: (call: Call, status: number | undefined) => void,
): unknown {
  unanswered?.stopWaiting();
  if (step.isSync) {
    scope.begin(key);
    if (labels) scope.describe(labels);
    return take(step, (status) => done(scope, status));
  }
  labelPool();
  return scope.trace(key, (span) => {
    if (labels) span.describe(labels);
    return take(step, (status) => done(span, status));
  });
}

/** One codec, or one filter graph. */
export class Exchange {
  #sent: Call | undefined;
  // Where a program sends in one place and receives in another, a call is only its send.
  #isAnsweredAtOnce = true;
  #hasLaterOutputs = false;

  /** Ends the call that waits for its receive, because the program has turned to something else. */
  stopWaiting(): void {
    const call = this.#takeSent();
    if (call) this.#isAnsweredAtOnce = false;
    call?.finish();
  }

  #takeSent(): Call | undefined {
    const call = this.#sent;
    this.#sent = undefined;
    if (unanswered === this) unanswered = undefined;
    return call;
  }

  send(step: Step, opening: Opening): unknown {
    this.stopWaiting();
    return beginWith(step, opening, (call, status) => {
      if (status === TRY_AGAIN) {
        call.discard();
        return;
      }
      opening.describe?.(call);
      if (status === undefined || status < 0 || !this.#isAnsweredAtOnce) {
        call.finish(isFailure(status));
        return;
      }
      this.stopWaiting();
      this.#sent = call;
      this.#limitWait(call, step.isSync);
    });
  }

  /** A synchronous call must not outlast the running code, nor a span the microtasks that follow its send. */
  #limitWait(call: Call, isSync: boolean): void {
    if (!isSync) {
      this.#checkAnswered(call, QUICK_ANSWER_MICROTASKS);
      return;
    }
    // eslint-disable-next-line @typescript-eslint/no-this-alias -- it is remembered, and not aliased
    unanswered = this;
    if (!isCheckDue) void RESOLVED.then(endUnanswered);
    isCheckDue = true;
  }

  /** A tick is far dearer than a few microtasks, and most programs ask for the answer within those. */
  #checkAnswered(call: Call, microtasks: number): void {
    if (this.#sent !== call) return;
    if (microtasks > 0) void RESOLVED.then(() => this.#checkAnswered(call, microtasks - 1));
    else nextTick(() => this.#sent === call && this.stopWaiting());
  }

  flush(step: Step): unknown {
    this.stopWaiting();
    this.#hasLaterOutputs = true;
    return this.#drain(step);
  }

  /** `onOutput` hears of every output, and may describe the call that gave it. */
  receive(step: Step, onOutput: () => Describe | undefined): unknown {
    if (unanswered !== this || !step.isSync) unanswered?.stopWaiting();
    const call = this.#takeSent();
    if (!call) return this.#drain(step, onOutput);
    const answer = (): unknown =>
      take(step, (status) => {
        if (status !== undefined && status >= 0) attempt(() => onOutput()?.(call));
        call.finish(isFailure(status));
      });
    return call.within ? call.within(answer) : answer();
  }

  /**
   * Times outputs that come without a send. That starts only once there are any, since most such receives get nothing.
   */
  #drain(step: Step, onOutput?: () => unknown): unknown {
    const scope = this.#hasLaterOutputs ? drain() : undefined;
    const hear = (status: number | undefined): void => {
      if (status !== 0) return;
      this.#hasLaterOutputs = true;
      attempt(() => onOutput?.());
    };
    if (!scope) return take(step, hear);
    return beginWith(step, { scope }, (call, status) => {
      hear(status);
      if (status === 0 || isFailure(status)) call.finish(status !== 0);
      else call.discard();
    });
  }
}
