// Makes each call of an unknown function a frame. Only its first call shows whether it is synchronous.
import { Misuse } from '../../../protocol/misuse.js';
import { attempt } from '../../../base/errors.js';
import { countMisuse } from '../../instrument/post.js';
import type { Scope } from '../../instrument/scope.js';
import { announced, isError, type Method } from '../../instrument/intercept.js';
import { follow, isGenerator, isThenable } from '../../instrument/settle.js';
import type { Trace } from '../../instrument/trace.js';
import type { LazyScope } from '../recording.js';

/** How a function tells that it is done. */
type Manner = 'unknown' | 'return' | 'promise' | 'callback';

/** The state of the function that a call got as its last argument. */
interface Callback {
  calls: number;
  hasFailed: boolean;
  /** Set once the call has returned without calling back. */
  span?: Trace;
}

function watchCallback(args: unknown[]): Callback | undefined {
  if (typeof args.at(-1) !== 'function') return undefined;
  const callback: Callback = { calls: 0, hasFailed: false };
  args[args.length - 1] = announced(args.at(-1), ([error]) => {
    callback.calls++;
    callback.hasFailed = isError(error);
    callback.span?.finish(callback.hasFailed);
  });
  return callback;
}

export class MeasuredCalls {
  #calls = 0;
  #manner: Manner = 'unknown';

  constructor(readonly scopeOf: LazyScope) {}

  readonly #trap = (original: Method, self: unknown, args: unknown[]): unknown => {
    const [scope, proceed] = [this.scopeOf(), (): unknown => Reflect.apply(original, self, args)];
    // A recursive call is part of the outer one. With the trap off, it also takes no extra stack.
    this.#handler.apply = undefined;
    try {
      return scope ? this.#measure(scope, proceed, self, args) : proceed();
    } finally {
      this.#handler.apply = this.#trap;
    }
  };

  readonly #handler: ProxyHandler<Method> = {
    apply: this.#trap,
    // Pools send a function's source to their workers, and a proxy has none.
    get: (original, key): unknown =>
      key === 'toString' ? original.toString.bind(original) : Reflect.get(original, key),
  };

  wrap(original: Method): Method {
    if (Object.prototype.toString.call(original) === '[object AsyncFunction]') this.#manner = 'promise';
    return new Proxy(original, this.#handler);
  }

  /** While the manner is unknown, the call is begun in both ways, and the wrong one is discarded. */
  #measure(scope: Scope<string, string>, proceed: () => unknown, self: unknown, args: unknown[]): unknown {
    const [id, expected] = [this.#calls++, this.#manner];
    const callback = expected === 'unknown' || expected === 'callback' ? watchCallback(args) : undefined;
    const hasSyncCall = expected === 'unknown' || expected === 'return';

    const endLater = (span: Trace, result: unknown): void => {
      if (this.#manner === 'promise') attempt(() => follow(result as PromiseLike<unknown>, span.finish, 'none'));
      else if (callback) callback.span = span;
    };
    const run = (span: Trace | undefined): unknown => {
      const outcome = { result: undefined as unknown, hasThrown: true, goesOn: false };
      const call = (): void => {
        if (!span) scope.joinChain();
        const result = (outcome.result = proceed());
        outcome.hasThrown = false;
        const isPromised = typeof result === 'object' && attempt(() => isThenable(result)) === true;
        const mayCallBack = callback && (result === undefined || result === self);
        outcome.goesOn = isPromised || (mayCallBack === true && callback.calls === 0);
        if (outcome.goesOn) this.#manner = isPromised ? 'promise' : 'callback';
        if (!hasSyncCall) return;
        if (outcome.goesOn) scope.disown();
        else if (callback?.hasFailed) scope.fail();
        // A function that called back at once, as from a cache, may still be asynchronous on its next call.
        if (!outcome.goesOn && !(mayCallBack && callback.calls === 1)) this.#manner = 'return';
        if (typeof result === 'object' && isGenerator(result)) countMisuse(scope.address, Misuse.generatorInCall);
      };
      try {
        if (hasSyncCall) scope.run(id, call);
        else call();
        return outcome.result;
      } finally {
        if (outcome.goesOn && span) endLater(span, outcome.result);
        else if (outcome.goesOn) scope.trace(id, (late) => endLater(late, outcome.result));
        else if (hasSyncCall) span?.discard();
        else span?.finish(outcome.hasThrown || callback?.hasFailed);
      }
    };
    return expected === 'return' ? run(undefined) : scope.trace(id, run);
  }
}
