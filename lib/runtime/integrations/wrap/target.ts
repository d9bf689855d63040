// Puts a measured function in the place that one `--wrap` names, and tells the recording how far that got.
import { attempt } from '../../../base/errors.js';
import type { WrapNote } from '../../../protocol/notes.js';
import type { WrapTarget } from '../../../protocol/record-request.js';
import { type Method, namedLike, replaceProperty, valueAt } from '../../instrument/intercept.js';
import { lazyScope, noteOnce } from '../recording.js';
import { MeasuredCalls } from './measured.js';

const DOMAIN = 'wrapped';

const wrappers = new WeakSet<object>();

export const isClass = (fn: unknown): boolean => /^class\b/.test(Function.prototype.toString.call(fn));

/** Bundlers make a module's exports getters that cannot be replaced. A copy can have another in their place. */
function copyWith(exports: object, name: string, value: unknown): object {
  const properties = { ...Object.getOwnPropertyDescriptors(exports), [name]: { value, enumerable: true } };
  return Object.create(Object.getPrototypeOf(exports) as object | null, properties) as object;
}

/** `default` is a poor name, so a package's default export is named after the package. */
function shortNameOf({ module, path: [first, ...rest] }: WrapTarget): string {
  return [first === 'default' && !module.startsWith('/') ? module : first, ...rest].join('.');
}

export class Target {
  readonly #name: string;
  readonly #calls: MeasuredCalls;
  /** How many functions it has wrapped. */
  matches = 0;

  /** Functions of one name in several modules are told apart by their modules. */
  constructor(
    readonly request: WrapTarget,
    all: WrapTarget[],
  ) {
    const name = shortNameOf(request);
    this.#name = all.filter((other) => shortNameOf(other) === name).length > 1 ? request.text : name;
    this.#calls = new MeasuredCalls(lazyScope(DOMAIN, this.#name, { fields: [], madeBy: 'wrap' }));
    this.tell('asked');
  }

  tell(state: WrapNote['state']): void {
    noteOnce({ type: 'wrap', target: this.request.text, scope: `${DOMAIN}:${this.#name}`, state });
    if (state === 'wrapped') this.matches++;
  }

  /** `value` is what the first `depth` names of the path lead to. Returns what is to stand in its place. */
  applyTo(value: unknown, depth: number, mayCopy = false): unknown {
    const rest = this.request.path.slice(depth);
    const found = attempt(() => valueAt(value, rest));
    if (typeof found !== 'function' || isClass(found) || wrappers.has(found)) return value;
    const [wrapper, name] = [this.#calls.wrap(found as Method), rest.pop()];
    wrappers.add(wrapper);
    let result: unknown = name === undefined ? wrapper : value;
    if (name !== undefined && !attempt(() => replaceProperty(valueAt(value, rest) as object, name, wrapper))) {
      if (!mayCopy || rest.length > 0 || typeof value !== 'object') {
        this.tell('locked');
        return value;
      }
      result = copyWith(value as object, name, wrapper);
    }
    this.tell('wrapped');
    return result;
  }

  /** Makes `relay` look like `original`, and returns what it is to call. */
  applyBehind(relay: Method, original: Method): Method {
    const measured = this.applyTo(original, this.request.path.length) as Method;
    wrappers.add(relay);
    Object.setPrototypeOf(relay, measured);
    namedLike(original, relay);
    return measured;
  }

  /** Whether the target's path leads to a function without running a getter, which might load more. */
  isPlainlyIn(exports: unknown): boolean {
    const ownValue = (holder: unknown, name: string): unknown =>
      Reflect.getOwnPropertyDescriptor(Object(holder) as object, name)?.value;
    return typeof this.request.path.slice(this.#depthOf(exports)).reduce(ownValue, exports) === 'function';
  }

  /** `default` may stand for a CommonJS module's exports as a whole. */
  #depthOf(exports: unknown): number {
    return Number(this.request.path[0] === 'default' && !('default' in Object(exports)));
  }

  applyToExports(exports: unknown, mayCopy = true): unknown {
    return this.applyTo(exports, this.#depthOf(exports), mayCopy);
  }
}
