// Puts a stand-in in front of each function and method that an addon exports, in a way that the program cannot tell
// by `instanceof`, by names and lengths, or by listing properties.
import { type Method, namedLike } from '../../instrument/intercept.js';

/** What a stand-in passes its calls to. */
export interface Watcher {
  /** From then on, calls go straight to the addon. */
  readonly isDone: boolean;
  call(original: Method, self: unknown, args: unknown[]): unknown;
}

/** `withdraw` puts the addon's own function back. */
export type Watch = (name: string, withdraw: () => void) => Watcher;

// An addon's exports may hold namespaces, which hold classes.
const MOST_DEPTH = 2;

type Native = Method & { prototype?: object };

const isNative = (value: unknown): value is Native =>
  typeof value === 'function' && Function.prototype.toString.call(value).endsWith('{ [native code] }');

/** It runs no getter. */
const valuesOf = (holder: object): [string, { value?: unknown; configurable?: boolean }][] =>
  Object.entries(Object.getOwnPropertyDescriptors(holder)).filter(
    ([name, descriptor]) => 'value' in descriptor && name !== 'constructor' && name !== 'prototype',
  );

/** Whatever has members or is named like a class stays the very same function, since its identity matters. */
const isClass = (name: string, native: Native): boolean =>
  /^[A-Z]/.test(name) ||
  /^[A-Z]/.test(native.name) ||
  Reflect.ownKeys((native.prototype as object | undefined) ?? {}).length > 1 ||
  Object.keys(native).length > 0;

function standInFor(original: Native, watcher: Watcher): Method {
  function standIn(this: unknown, ...args: unknown[]): unknown {
    const target: unknown = new.target;
    if (target) return Reflect.construct(original, args, (target === standIn ? original : target) as Method);
    return watcher.isDone ? Reflect.apply(original, this, args) : watcher.call(original, this, args);
  }
  Reflect.set(standIn, 'prototype', original.prototype);
  return namedLike(original, standIn);
}

/**
 * node-addon-api locks methods. The class then gets a copy of its prototype, which its new instances take. The old one
 * inherits from the copy, so whatever has been made already is still an instance.
 */
function unlockMethods(native: Native, old: object): void {
  const isLocked = valuesOf(old).some(([, { value, configurable }]) => isNative(value) && !configurable);
  if (!isLocked || !Reflect.getOwnPropertyDescriptor(native, 'prototype')?.writable || !Object.isExtensible(old))
    return;
  const copy = Object.create(Reflect.getPrototypeOf(old)) as object;
  for (const name of Reflect.ownKeys(old)) {
    const member = Reflect.getOwnPropertyDescriptor(old, name) ?? {};
    Reflect.defineProperty(copy, name, isNative(member.value) ? { ...member, configurable: true } : member);
    Reflect.deleteProperty(old, name);
  }
  Reflect.setPrototypeOf(old, copy);
  Reflect.set(native, 'prototype', copy);
}

export class StandIns {
  readonly #met = new Set<unknown>();
  /** An addon may export one function under two names. */
  readonly #standIns = new Map<Native, { standIn: Method; places: [object, string][] }>();

  constructor(readonly watch: Watch) {}

  putInto(holder: object, depth = 0): void {
    if (this.#met.has(holder) || depth > MOST_DEPTH) return;
    this.#met.add(holder);
    for (const [name, { value }] of valuesOf(holder)) {
      if (isNative(value) && isClass(name, value)) this.#putIntoClass(value, holder);
      else if (isNative(value)) this.#replace(holder, name, value);
      else if (value && Object.getPrototypeOf(value) === Object.prototype) this.putInto(value, depth + 1);
    }
  }

  #putIntoClass(native: Native, holder: object): void {
    // An addon may pass on one of the language's own.
    if (this.#met.has(native) || Reflect.getOwnPropertyDescriptor(globalThis, native.name)?.value === native) return;
    this.putInto(native, MOST_DEPTH);
    const prototypeOf = (): object => Object(native.prototype) as object;
    // V8 makes a class's instances after the pattern of its first, so they would not take the copy.
    const isMade = ([, { value }]: [string, { value?: unknown }]): boolean =>
      Object.prototype.isPrototypeOf.call(prototypeOf(), value as object);
    if (![holder, native].flatMap(valuesOf).some(isMade)) unlockMethods(native, prototypeOf());
    this.putInto(prototypeOf(), MOST_DEPTH);
  }

  #replace(holder: object, name: string, original: Native): void {
    const withdraw = (): void => {
      for (const [place, key] of own.places)
        if (Reflect.getOwnPropertyDescriptor(place, key)?.value === own.standIn)
          Reflect.defineProperty(place, key, { value: original });
    };
    const own = this.#standIns.get(original) ?? {
      standIn: standInFor(original, this.watch(name, withdraw)),
      places: [],
    };
    this.#standIns.set(original, own);
    own.places.push([holder, name]);
    Reflect.defineProperty(holder, name, { value: own.standIn });
  }
}
