// Makes each call of an unknown function a frame. Only its first call shows whether it is synchronous.
import { Misuse } from '../../../protocol/misuse.js';
import { attempt } from '../../../base/errors.js';
import { countMisuse } from '../../instrument/post.js';
import type { Scope } from '../../instrument/scope.js';
import type { Finish } from '../../instrument/finish.js';
import { isGenerator, isThenable } from '../../instrument/settle.js';
import type { SteeredSpan } from '../../instrument/span.js';
import { finishWhenAwaited } from '../../instrument/then-adapter.js';
import { announced, endCall, isError, type Method } from '../intercept.js';
import type { LazyScope } from '../recording.js';
import { whenSettled } from './settling.js';

/** How a function tells that it is done. */
type Manner = 'unknown' | 'return' | 'promise' | 'callback';

function endWhenSettled(pending: PromiseLike<unknown>, end: Finish): void {
  if (process.getBuiltinModule('node:util').types.isPromise(pending)) whenSettled(pending, end);
  else if (!finishWhenAwaited(pending, end)) end(false);
}

export class MeasuredCalls {
  #calls = 0;
  #manner: Manner = 'unknown';

  constructor(readonly scopeOf: LazyScope) {}

  readonly #trap = (original: Method, self: unknown, args: unknown[]): unknown => {
    const [scope, proceed] = [this.scopeOf(), (): unknown => Reflect.apply(original, self, args)];
    // A call that the function makes of itself is a part of the outer one. Without the trap it takes no more stack.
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
  #measure(scope: Scope<string>, proceed: () => unknown, self: unknown, args: unknown[]): unknown {
    const [id, expected] = [this.#calls++, this.#manner];
    const callback = { isGiven: false, calls: 0, hasFailed: false, span: undefined as SteeredSpan | undefined };
    if ((expected === 'unknown' || expected === 'callback') && typeof args.at(-1) === 'function') {
      callback.isGiven = true;
      args[args.length - 1] = announced(args.at(-1), ([error]) => {
        callback.calls++;
        callback.hasFailed = isError(error);
        if (callback.span) endCall(callback.span, callback.hasFailed);
      });
    }
    const hasSyncCall = expected === 'unknown' || expected === 'return';
    const span = expected === 'return' ? undefined : scope.startSteered(id);
    if (hasSyncCall) scope.begin(id);
    let [result, hasThrown]: [unknown, boolean] = [undefined, true];
    try {
      result = proceed();
      hasThrown = false;
      return result;
    } finally {
      const isPromised = typeof result === 'object' && attempt(() => isThenable(result)) === true;
      const mayCallBack = callback.isGiven && (result === undefined || result === self);
      if (isPromised || (mayCallBack && callback.calls === 0 && !hasThrown)) {
        this.#manner = isPromised ? 'promise' : 'callback';
        if (hasSyncCall) scope.discard();
        const open = span ?? scope.startSteered(id);
        open.suspend();
        if (isPromised)
          attempt(() => endWhenSettled(result as PromiseLike<unknown>, (hasFailed) => endCall(open, hasFailed)));
        else callback.span = open;
      } else if (hasSyncCall) {
        try {
          if (hasThrown || callback.hasFailed) scope.fail();
        } catch {
          // The stack is full, and the call must still end.
        }
        scope.end();
        span?.discard();
        // One that has called back at once, as from a cache, may take its time on the next call.
        if (!hasThrown && !(mayCallBack && callback.calls === 1)) this.#manner = 'return';
        if (typeof result === 'object' && isGenerator(result)) countMisuse(scope.address, Misuse.generatorInCall);
      } else if (span) {
        endCall(span, hasThrown || callback.hasFailed);
      }
    }
  }
}
