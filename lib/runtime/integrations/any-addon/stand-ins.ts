// Puts a stand-in in front of each function and method that an addon exports, in a way that the program cannot tell
// by `instanceof`, by names and lengths, or by listing properties.
import { getOrAdd } from '../../../base/collections.js';
import { type Method, namedLike } from '../../instrument/intercept.js';

/** What a stand-in passes its calls to. */
export interface Watcher {
  /** Once this is true, calls go straight to the addon. */
  readonly isDone: boolean;
  call(original: Method, self: unknown, args: unknown[]): unknown;
}

// An addon's exports may hold namespaces, which hold classes.
const MOST_DEPTH = 2;

type Native = Method & { prototype?: object };

const isNative = (value: unknown): value is Native =>
  typeof value === 'function' && Function.prototype.toString.call(value).endsWith('{ [native code] }');

/** Lists an object's data properties without running any getter. */
const valuesOf = (holder: object): [string, { value?: unknown; configurable?: boolean }][] =>
  Object.entries(Object.getOwnPropertyDescriptors(holder)).filter(
    ([name, descriptor]) => 'value' in descriptor && name !== 'constructor' && name !== 'prototype',
  );

/** Whatever has members or is named like a class stays the very same function, since its identity matters. */
const isClass = (name: string, native: Native): boolean =>
  /^[A-Z]/.test(name) ||
  /^[A-Z]/.test(native.name) ||
  Reflect.ownKeys(native.prototype ?? {}).length > 1 ||
  Object.keys(native).length > 0;

function standInFor(original: Native, watcher: Watcher): Method {
  function watched(this: unknown, ...args: unknown[]): unknown {
    return watcher.call(original, this, args);
  }
  // Keep this exact form: V8 inlines it, so it costs a nanosecond. Putting the original back would cost more, because
  // each caller would have seen two functions.
  /* eslint-disable prefer-rest-params */
  function standIn(this: unknown): unknown {
    const target: unknown = new.target;
    if (target) return Reflect.construct(original, arguments, (target === standIn ? original : target) as Method);
    if (watcher.isDone) return original.apply(this, arguments as unknown as unknown[]);
    return watched.apply(this, arguments as unknown as unknown[]);
  }
  /* eslint-enable prefer-rest-params */
  Reflect.set(standIn, 'prototype', original.prototype);
  return namedLike(original, standIn);
}

export class StandIns {
  readonly #met = new Set<unknown>();
  /** An addon may export one function under two names. */
  readonly #standIns = new Map<Native, Method>();

  constructor(readonly watch: (name: string) => Watcher) {}

  putInto(holder: object, depth = 0): void {
    if (this.#met.has(holder) || depth > MOST_DEPTH) return;
    this.#met.add(holder);
    for (const [name, { value }] of valuesOf(holder)) {
      if (isNative(value) && isClass(name, value)) this.#putIntoClass(value, holder);
      else if (isNative(value)) Reflect.defineProperty(holder, name, { value: this.#for(name, value) });
      else if (value && Object.getPrototypeOf(value) === Object.prototype) this.putInto(value, depth + 1);
    }
  }

  #for(name: string, original: Native): Method {
    return getOrAdd(this.#standIns, original, () => standInFor(original, this.watch(name)));
  }

  #putIntoClass(native: Native, holder: object): void {
    // An addon may re-export one of JavaScript's built-in classes.
    if (this.#met.has(native) || Reflect.getOwnPropertyDescriptor(globalThis, native.name)?.value === native) return;
    this.putInto(native, MOST_DEPTH);
    const prototype = Object(native.prototype) as object;
    const isLocked = valuesOf(prototype).some(([, { value, configurable }]) => isNative(value) && !configurable);
    // V8 models a class's instances on its first one, so once that exists, new ones would ignore a new prototype.
    const hasInstance = [holder, native]
      .flatMap(valuesOf)
      .some(([, { value }]) => Object.prototype.isPrototypeOf.call(prototype, value as object));
    const mayCopy = Reflect.getOwnPropertyDescriptor(native, 'prototype')?.writable && Object.isExtensible(prototype);
    if (isLocked && mayCopy && !hasInstance) this.#copyPrototype(native, prototype);
    else this.putInto(prototype, MOST_DEPTH);
  }

  /**
   * node-addon-api locks methods. The class then gets a copy of its prototype, which its new instances take. The old one
   * inherits from the copy, so whatever has been made already is still an instance.
   */
  #copyPrototype(native: Native, old: object): void {
    const members = Object.getOwnPropertyDescriptors(old);
    for (const [name, { value }] of valuesOf(old))
      if (isNative(value) && !isClass(name, value)) members[name].value = this.#for(name, value);
    const copy = Object.create(Reflect.getPrototypeOf(old), members) as object;
    for (const name of Reflect.ownKeys(old)) Reflect.deleteProperty(old, name);
    Reflect.setPrototypeOf(old, copy);
    Reflect.set(native, 'prototype', copy);
  }
}
