// Finds out from its calls whether one function of an unknown addon is worth a scope.
//
//            ┌─ it queues a job ──────────► each call is a span, until its jobs are delivered
//   timed ───┼─ its calls are long ───────► each call is a frame, until they have been short for a while
//            └─ its calls are very short ─► it is timed no more
//
// One long call proves nothing, because a first call is cold, and any may meet a collection or lose its CPU. So it takes
// two in a row, or a few that hold nearly all of the function's time.
import { sumBy } from '../../../base/collections.js';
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
// Calls under this are too short to keep timing, which costs about a hundredth of it.
const CHEAP_MS = 0.02;
// A function counts as short once `short` of `calls` calls in a row are.
const WINDOW = { calls: 128, short: 120 };
const FEW = { calls: 3, share: 0.9 };

interface Timed {
  startMs: number;
  elapsedMs: number;
}

export class AddonFunction implements Watcher {
  isDone = false;
  #manner: 'timed' | 'long' | 'queues' = 'timed';
  /** The last call was long, and the next will show whether that is usual. */
  #isOnTrial = false;
  /** This window's long calls that have no record yet, and the total time of its short calls. */
  #unrecorded: Timed[] = [];
  #shortMs = 0;
  #calls = 0;
  #shortCalls = 0;

  constructor(readonly frames: Frames) {}

  call(original: Method, self: unknown, args: unknown[]): unknown {
    const scope = this.#manner !== 'timed' || this.#isOnTrial ? this.frames.scope() : undefined;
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
    // A call that returns a promise does its work elsewhere, so its own time counts only if it stalls the loop.
    const isLong = call.jobs === 0 && timed.elapsedMs >= (result instanceof Promise ? ALWAYS_MS : LONG_MS);
    this.#isOnTrial = isLong && !(result instanceof Promise);
    if (isLong) this.#unrecorded.push(timed);
    else this.#shortMs += timed.elapsedMs;
    const longMs = isLong ? sumBy(this.#unrecorded, ({ elapsedMs }) => elapsedMs) : 0;
    if (this.#unrecorded.length >= FEW.calls && longMs >= FEW.share * (longMs + this.#shortMs)) this.#takeAsLong();
    else if (isLong && timed.elapsedMs >= ALWAYS_MS) this.#recordLate(this.#unrecorded.splice(-1));
    else this.isDone ||= call.jobs === 0 && this.#endsShortWindow(timed.elapsedMs < CHEAP_MS);
    return result;
  }

  #takeAsLong(): void {
    this.#recordLate(this.#unrecorded.splice(0));
    this.#manner = 'long';
    this.#isOnTrial = false;
    this.#calls = this.#shortCalls = 0;
  }

  #runAsFrame(scope: Scope<string, string>, call: JobCall, proceed: () => unknown): unknown {
    const [isOnTrial, id] = [this.#isOnTrial, this.frames.calls + this.#unrecorded.length];
    this.#isOnTrial = false;
    let hasThrown = true;
    scope.begin(id);
    const startMs = nowMs();
    try {
      const result = proceed();
      hasThrown = false;
      return result;
    } finally {
      const elapsedMs = nowMs() - startMs;
      if (call.jobs > 0 || (isOnTrial && elapsedMs < LONG_MS)) {
        scope.discard();
      } else {
        scope.finish(hasThrown);
        if (isOnTrial) this.#takeAsLong();
        this.frames.calls = Math.max(this.frames.calls, id + 1);
        if (this.#endsShortWindow(elapsedMs < LONG_MS / 10)) this.#manner = 'timed';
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
    this.#calls = this.#shortCalls = this.#shortMs = this.#unrecorded.length = 0;
    return wereShort;
  }

  /** Records calls after the fact. Only their times are known, so they have no causes, samples or NVTX ranges. */
  #recordLate(calls: Timed[]): void {
    const scope = this.frames.scope();
    for (const { startMs, elapsedMs } of scope ? calls : [])
      attempt(
        () => scope && sendTimedCall(scope.address, 0, this.frames.calls++, 1e6 * (startMs - nowMs()), 1e6 * elapsedMs),
      );
  }
}
