import { checkFunction } from '../../base/checks.js';
import { ADDRESS, CHAIN, ID_TYPES, SIGNAL } from '../../protocol/mailbox.js';
import { Misuse } from '../../protocol/misuse.js';
import {
  numbers,
  sendBegin,
  sendDiscard,
  sendEnd,
  sendFail,
  sendMark,
  sendNext,
  sendSet,
  sendSetChain,
  sendSetId,
  words,
} from '../addon/mailbox.js';
import { links } from '../links/links.js';
import { type Declaration, fullNameOf } from './declaration.js';
import { namedLike } from './intercept.js';
import { type GivenLabels, sendLabel, sendLabels } from './labels.js';
import { countMisuse, postField, postId } from './post.js';
import { finishAfter, isGenerator, isThenable } from './settle.js';
import { IDLE_SPAN, RecordedSpan, type Span } from './span.js';
import { OpenSpans, Trace } from './trace.js';

/** A frame's key. It reaches NVTX as the payload. */
export type FrameId = number | bigint;

type Synchronous<T> = T extends PromiseLike<unknown> ? never : T;
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- only `any` admits every function
type AnyFunction<Result = unknown> = (this: any, ...args: any[]) => Result;
type SynchronousFunction<F extends AnyFunction> = F & ((...args: Parameters<F>) => Synchronous<ReturnType<F>>);
type IdOf<F extends AnyFunction> = (this: ThisParameterType<F>, ...args: Parameters<F>) => FrameId | undefined;

const isStackOverflow = (error: unknown): boolean =>
  error instanceof RangeError && error.message.includes('call stack');

/** A range or a frame scope. None of its methods throws an error of its own once it is declared. */
export class Scope<Field extends string = never, Label extends string = never> {
  /** `domain:name`, as Nsight Systems prints it. */
  readonly fullName: string;
  /** @internal */
  readonly declaration: Declaration;

  // Starting at 0 makes V8 keep this as a small integer, which it reads without a check.
  readonly #address: number = 0;
  readonly #fields: readonly string[];
  readonly #spans: OpenSpans;
  // Open calls that the addon has heard of, and those begun while nobody listened. The heard ones
  // are always the innermost.
  #heard = 0;
  #unheard = 0;
  #isCheckDue = false;
  // The span whose function is running its first, synchronous part.
  #starting: Trace | undefined;

  /** @internal */
  constructor(id: number, declaration: Declaration) {
    const { fields = [] } = (this.declaration = declaration);
    this.fullName = fullNameOf(declaration);
    this.#address = id * ID_TYPES;
    this.#fields = fields;
    this.#spans = new OpenSpans(this.#address, declaration);
  }

  /** @internal */
  get address(): number {
    return this.#address;
  }

  /** Opens a synchronous call. Calls nest, and must not cross `await`. */
  begin(id?: FrameId): void {
    if ((words[SIGNAL] | this.#heard) === 0) {
      this.#unheard++;
      return;
    }
    if (this.#heard > 0) this.#checkNesting();
    postId(this.#address, id);
    sendBegin();
    // Counted last, since any of the calls above may overflow the stack.
    this.#heard++;
  }

  end(): void {
    if (this.#heard > 0) {
      words[ADDRESS] = this.#address;
      sendEnd();
      this.#heard--;
    } else if (this.#unheard > 0) {
      this.#unheard--;
    } else {
      countMisuse(this.#address, Misuse.endWithoutBegin);
    }
  }

  /** Ends the open call, if any, and begins another, on one reading of the counters. */
  next(id?: FrameId): void {
    if (this.#heard > 0 && words[SIGNAL] !== 0) {
      postId(this.#address, id);
      sendNext();
      return;
    }
    if (this.#heard + this.#unheard > 0) this.end();
    this.begin(id);
  }

  /** Runs `fn` as one call, which a throw closes too. For a promise, use `runAsync`. */
  run<T>(fn: () => Synchronous<T>): T;
  run<T>(id: FrameId | undefined, fn: () => Synchronous<T>): T;
  run(idOrFn: FrameId | undefined | (() => unknown), fn?: () => unknown): unknown {
    const hasId = typeof idOrFn !== 'function';
    const work = hasId ? fn : idOrFn;
    checkFunction(work, 'The last argument of run()');
    this.begin(hasId ? idOrFn : undefined);
    let hasThrown = true;
    try {
      const result = work();
      hasThrown = false;
      return this.#checkResult(result);
    } finally {
      try {
        if (hasThrown) this.fail();
        this.end();
      } catch {
        // The stack has no room for a JavaScript function, so the addon is called directly, which needs none.
        words[ADDRESS] = this.#address;
        if (this.#heard > 0) {
          if (hasThrown) sendFail();
          sendEnd();
          this.#heard--;
        } else {
          this.#unheard--;
        }
      }
    }
  }

  /** Returns a function like `fn` whose every call is one call of this scope. */
  wrap<F extends AnyFunction>(fn: SynchronousFunction<F>, idOf?: IdOf<F>): F {
    // eslint-disable-next-line @typescript-eslint/no-this-alias -- the wrapper has a `this` of its own
    const scope = this;
    return disguised<F>(fn, idOf, function (this: unknown, ...args: unknown[]): unknown {
      let id: FrameId | undefined;
      try {
        if (words[SIGNAL] !== 0) id = (idOf as AnyFunction<FrameId> | undefined)?.apply(this, args);
      } catch (error) {
        if (!isStackOverflow(error)) countMisuse(scope.#address, Misuse.badId);
      }
      scope.begin(id);
      let hasThrown = true;
      try {
        const result = (fn as AnyFunction).apply(this, args);
        hasThrown = false;
        return scope.#checkResult(result);
      } finally {
        try {
          if (hasThrown) scope.fail();
          scope.end();
        } catch {
          // As in run().
          words[ADDRESS] = scope.#address;
          if (scope.#heard > 0) {
            if (hasThrown) sendFail();
            sendEnd();
            scope.#heard--;
          } else {
            scope.#unheard--;
          }
        }
      }
    });
  }

  /** Opens a call that may cross `await` and overlap others. */
  start(id?: FrameId): Span<Field, Label> {
    if (words[SIGNAL] === 0) return IDLE_SPAN;
    links?.loosen(this.#address);
    const outer = links?.current;
    const trace = this.openTrace(id);
    // The span's context should end with the running callback. Without hooks nothing sees that, so it is left now.
    if (outer && !links?.isFollowed) links?.enter(outer);
    return new RecordedSpan(trace, this.#address);
  }

  /** Runs `fn` as one call, which ends when its promise settles. */
  runAsync<T>(fn: (span: Span<Field, Label>) => T): Promise<Awaited<T>>;
  runAsync<T>(id: FrameId | undefined, fn: (span: Span<Field, Label>) => T): Promise<Awaited<T>>;
  runAsync(
    idOrFn: FrameId | undefined | ((span: Span<Field, Label>) => unknown),
    fn?: (span: Span<Field, Label>) => unknown,
  ): Promise<unknown> {
    const hasId = typeof idOrFn !== 'function';
    const work = hasId ? fn : idOrFn;
    checkFunction(work, 'The last argument of runAsync()');
    try {
      // The result is a promise in any case, so a thenable is adopted first, and needs no patch.
      const adopted = (span: Span<Field, Label>): unknown => {
        const result = work(span);
        return isThenable(result) ? Promise.resolve(result) : result;
      };
      return Promise.resolve(this.#inSpan(hasId ? idOrFn : undefined, adopted));
    } catch (error) {
      // eslint-disable-next-line @typescript-eslint/prefer-promise-reject-errors -- it is the program's own
      return Promise.reject(error);
    }
  }

  /** Returns a function like `fn` whose every call lasts until its promise settles. */
  wrapAsync<F extends AnyFunction>(fn: F, idOf?: IdOf<F>): F {
    // eslint-disable-next-line @typescript-eslint/no-this-alias -- the wrapper has a `this` of its own
    const scope = this;
    return disguised<F>(fn, idOf, function (this: unknown, ...args: unknown[]): unknown {
      if (words[SIGNAL] === 0) return fn.apply(this, args);
      let id: FrameId | undefined;
      try {
        id = (idOf as AnyFunction<FrameId> | undefined)?.apply(this, args);
      } catch (error) {
        if (!isStackOverflow(error)) countMisuse(scope.#address, Misuse.badId);
      }
      return scope.#inSpan(id, () => fn.apply(this, args));
    });
  }

  /** Gives the open call a number. Where spans overlap, use the span's own `set`. */
  set(field: Field, value: number | bigint): void {
    if (this.#heard > 0) {
      if (postField(this.#address, this.#fields, field, value)) sendSet();
    } else if (this.#unheard > 0) {
      // The call began while nobody listened.
    } else if (this.#starting) {
      this.#starting.set(field, value);
    } else {
      const handle = this.#spans.only();
      if (handle !== 0) this.#spans.set(handle, field, value);
    }
  }

  /** Gives the open call another key, for a decoder that learns the timestamp at the end. NVTX keeps the first. */
  setId(id: FrameId): void {
    if (this.#heard > 0) {
      postId(this.#address, id);
      sendSetId();
    } else if (this.#unheard > 0) {
      // The call began while nobody listened.
    } else if (this.#starting) {
      this.#starting.setId(id);
    } else {
      const handle = this.#spans.only();
      if (handle !== 0) this.#spans.setId(handle, id);
    }
  }

  /** Says what the open call is, such as its file. Where spans overlap, use the span's own `label`. */
  label(name: Label, text: string): void {
    if (this.#heard > 0) {
      sendLabel(this.#address, 0, this.#spans.labels, name, text);
    } else if (this.#unheard > 0) {
      // The call began while nobody listened.
    } else if (this.#starting) {
      this.#starting.label(name, text);
    } else {
      const handle = this.#spans.only();
      if (handle !== 0) this.#spans.label(handle, name, text);
    }
  }

  /** Records an instant. */
  mark(id?: FrameId): void {
    if (words[SIGNAL] === 0) return;
    postId(this.#address, id);
    sendMark();
  }

  /**
   * Marks the open synchronous call as failed. It must still be ended.
   * @internal
   */
  fail(): void {
    if (this.#heard === 0) return;
    words[ADDRESS] = this.#address;
    sendFail();
  }

  /**
   * Labels the open synchronous call, as a trace does.
   * @internal
   */
  describe(labels: GivenLabels): void {
    if (this.#heard > 0) sendLabels(this.#address, 0, this.#spans.labels, labels);
  }

  /**
   * Ends the open synchronous call, as a trace does.
   * @internal
   */
  finish(hasFailed = false): void {
    if (hasFailed) this.fail();
    this.end();
  }

  /**
   * Makes the open synchronous call one frame with the spans that it follows.
   * @internal
   */
  joinChain(): void {
    const chain = this.#heard > 0 ? links?.joinChain(this.#address) : undefined;
    if (!chain) return;
    words[ADDRESS] = this.#address;
    numbers[CHAIN] = chain.number;
    sendSetChain();
  }

  /**
   * Forgets the open synchronous call, which has turned out to be none.
   * @internal
   */
  discard(): void {
    if (this.#heard === 0) {
      this.#unheard--;
      return;
    }
    words[ADDRESS] = this.#address;
    sendDiscard();
    this.#heard--;
  }

  /** Forgets the open synchronous call, but still expects its `end()`, as `run` makes one. @internal */
  disown(): void {
    this.discard();
    this.#unheard++;
  }

  /**
   * Starts a span, and runs `work` as its first code. `work` must see to it that the span ends. If `work` throws, the
   * span fails, or for a library's scope is discarded, since the library refused the call. @internal
   */
  trace<T>(id: FrameId | undefined, work: (trace: Trace) => T): T {
    const [outer, starting] = [links?.current, this.#starting];
    const trace = (this.#starting = this.openTrace(id));
    let hasThrown = true;
    const leave = (): void => {
      if (hasThrown && this.declaration.madeBy === 'library') trace.discard();
      else if (hasThrown) trace.finish(true);
    };
    try {
      const result = work(trace);
      hasThrown = false;
      return trace.passOn(result);
    } finally {
      this.#starting = starting;
      try {
        leave();
        if (outer && trace.context) links?.enter(outer);
      } catch {
        // The stack has no room to end the span.
        void Promise.resolve().then(leave);
      }
    }
  }

  /**
   * Starts a span, whose code runs until another context is entered.
   * @internal
   */
  openTrace(id: FrameId | undefined, afterEnd?: () => void): Trace {
    return new Trace(this.#spans, id, afterEnd);
  }

  /** Recursion has unwound by the next microtask. Calls that are still open then overlap. */
  #checkNesting(): void {
    if (this.#isCheckDue) return;
    void Promise.resolve().then(() => {
      this.#isCheckDue = false;
      if (this.#heard > 1) countMisuse(this.#address, Misuse.openAcrossAwait);
    });
    this.#isCheckDue = true;
  }

  #checkResult(result: unknown): unknown {
    if (this.#heard === 0 || typeof result !== 'object') return result;
    if (result instanceof Promise) countMisuse(this.#address, Misuse.promiseInSyncCall);
    return this.#checkGenerator(result);
  }

  #checkGenerator(result: unknown): unknown {
    if (isGenerator(result)) countMisuse(this.#address, Misuse.generatorInCall);
    return result;
  }

  #inSpan(id: FrameId | undefined, work: (span: Span<Field, Label>) => unknown): unknown {
    if (words[SIGNAL] === 0) return work(IDLE_SPAN);
    return this.trace(id, (trace) =>
      finishAfter(
        () => this.#checkGenerator(work(new RecordedSpan(trace, this.#address))),
        trace.finish,
        () => countMisuse(this.#address, Misuse.frozenThenable),
      ),
    );
  }
}

/** Gives a wrapper the name, length and properties of `fn`, which `promisify` and some frameworks act on. */
function disguised<F extends AnyFunction>(fn: F, idOf: unknown, wrapper: AnyFunction): F {
  checkFunction(fn, 'The function to wrap');
  if (idOf !== undefined) checkFunction(idOf, 'idOf');
  Object.setPrototypeOf(wrapper, fn);
  return namedLike(fn, wrapper) as F;
}
