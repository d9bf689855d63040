// Finds out from its calls whether one function of an unknown addon is worth a scope.
//
//            ┌─ it queues a job ──────────► each call is a span, until its jobs are delivered
//   timed ───┼─ its calls are long ───────► each call is a frame, until they have been short for a while
//            └─ its calls are very short ─► it is timed no more
//
// One long call proves nothing, because a first call is cold, and any may meet a collection or lose its CPU.
import { attempt } from '../../../base/errors.js';
import { nowMs } from '../../addon/clock.js';
import type { Method } from '../../instrument/intercept.js';
import { sendTimedCall } from '../../instrument/post.js';
import type { Scope } from '../../instrument/scope.js';
import { addonJobs, type JobCall } from './addon-jobs.js';
import type { Frames } from './frames.js';
import type { Watcher } from './stand-ins.js';

const LONG_MS = 1;
// A call that stalls the loop matters even among short ones.
const ALWAYS_MS = 50;
// Timing a call costs about a hundredth of this.
const CHEAP_MS = 0.02;
// Calls are taken to be short once nearly all of so many in a row are.
const WINDOW = { calls: 128, short: 120 };

interface Timed {
  startMs: number;
  elapsedMs: number;
}

export class AddonFunction implements Watcher {
  isDone = false;
  #manner: 'timed' | 'long' | 'queues' = 'timed';
  /** The last call was long, and the next will show whether that is usual. */
  #unconfirmed: Timed | undefined;
  #calls = 0;
  #shortCalls = 0;

  constructor(readonly frames: Frames) {}

  call(original: Method, self: unknown, args: unknown[]): unknown {
    const scope = this.#manner !== 'timed' || this.#unconfirmed ? this.frames.scope() : undefined;
    const call = addonJobs.enter(this.frames);
    const proceed = (): unknown => (call.result = Reflect.apply(original, self, args));
    try {
      if (!scope) return this.#time(call, proceed);
      if (this.#manner !== 'queues') return this.#runAsFrame(scope, call, proceed);
      return scope.trace(this.frames.calls, (span) => this.#runAsSpan(Object.assign(call, { span }), proceed));
    } finally {
      if (call.jobs > 0) this.#manner = 'queues';
      addonJobs.leave(call);
    }
  }

  #time(call: JobCall, proceed: () => unknown): unknown {
    const startMs = nowMs();
    const result = proceed();
    const timed = { startMs, elapsedMs: nowMs() - startMs };
    this.#unconfirmed = call.jobs === 0 && timed.elapsedMs >= LONG_MS ? timed : undefined;
    if (this.#unconfirmed && timed.elapsedMs >= ALWAYS_MS) this.#recordLate(timed, this.frames.calls++);
    this.isDone ||= call.jobs === 0 && this.#endsShortWindow(timed.elapsedMs < CHEAP_MS);
    return result;
  }

  #runAsFrame(scope: Scope<string, string>, call: JobCall, proceed: () => unknown): unknown {
    const earlier = this.#unconfirmed;
    const owed = earlier && earlier.elapsedMs < ALWAYS_MS ? earlier : undefined;
    const id = this.frames.calls + (owed ? 1 : 0);
    this.#unconfirmed = undefined;
    let hasThrown = true;
    scope.begin(id);
    const startMs = nowMs();
    try {
      const result = proceed();
      hasThrown = false;
      return result;
    } finally {
      const elapsedMs = nowMs() - startMs;
      if (call.jobs > 0 || (earlier && elapsedMs < LONG_MS)) {
        scope.discard();
      } else {
        scope.finish(hasThrown);
        this.frames.calls = Math.max(this.frames.calls, id + 1);
        if (owed) this.#recordLate(owed, id - 1);
        if (earlier) this.#calls = this.#shortCalls = 0;
        this.#manner = this.#endsShortWindow(elapsedMs < LONG_MS / 10) ? 'timed' : 'long';
      }
    }
  }

  /** A function may queue a job only for some arguments. */
  #runAsSpan(call: JobCall, proceed: () => unknown): unknown {
    const startMs = nowMs();
    const result = proceed();
    if (call.jobs > 0 || nowMs() - startMs >= LONG_MS) this.frames.calls++;
    else call.span?.discard();
    if (call.jobs === 0) call.span?.finish();
    if (this.#endsShortWindow(call.jobs === 0)) this.#manner = 'timed';
    return result;
  }

  #endsShortWindow(isShort: boolean): boolean {
    this.#shortCalls += Number(isShort);
    if (++this.#calls < WINDOW.calls) return false;
    const wereShort = this.#shortCalls >= WINDOW.short;
    this.#calls = this.#shortCalls = 0;
    return wereShort;
  }

  /** Only its time is known, so it has no causes, no samples and no range in a timeline. */
  #recordLate({ startMs, elapsedMs }: Timed, id: number): void {
    const scope = this.frames.scope();
    if (scope) attempt(() => sendTimedCall(scope.address, 0, id, 1e6 * (startMs - nowMs()), 1e6 * elapsedMs));
  }
}
