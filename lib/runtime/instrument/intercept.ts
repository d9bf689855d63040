// Stand-ins for functions and classes. A proxy keeps the name, the length, the properties and `instanceof`.

export type Method = (this: unknown, ...args: unknown[]) => unknown;

/** `proceed` calls the original, with `args` as they are by then. */
export type Around<Self> = (proceed: () => unknown, self: Self, args: unknown[]) => unknown;

export function intercepted<Self>(original: Method, around: Around<Self>): Method {
  return new Proxy(original, {
    apply: (_, self: Self, args: unknown[]) => around(() => Reflect.apply(original, self, args), self, args),
  });
}

/** Puts a value where a property is, or is inherited. False if the object does not allow it. */
export function replaceProperty(holder: object, name: PropertyKey, value: unknown): boolean {
  const {
    enumerable = false,
    configurable = true,
    writable = true,
  } = Reflect.getOwnPropertyDescriptor(holder, name) ?? {};
  return Reflect.defineProperty(holder, name, { value, enumerable, configurable, writable });
}

export function intercept<Self>(holder: object, name: string, around: Around<Self>): void {
  replaceProperty(holder, name, intercepted(Reflect.get(holder, name) as Method, around));
}

/** Like `intercept`, but returns an undo. If another patch lies on top by then, ours stays and only passes calls on. */
export function interceptFor<Self>(holder: object, name: PropertyKey, around: Around<Self>): () => void {
  const [own, original] = [Reflect.getOwnPropertyDescriptor(holder, name), Reflect.get(holder, name) as Method];
  let isOn = true;
  const standIn = intercepted<Self>(original, (proceed, self, args) =>
    isOn ? around(proceed, self, args) : proceed(),
  );
  replaceProperty(holder, name, standIn);
  return () => {
    isOn = false;
    if (Reflect.get(holder, name) !== standIn) return;
    if (own) Reflect.defineProperty(holder, name, own);
    else Reflect.deleteProperty(holder, name);
  };
}

/**
 * Tells `hear` of each call of a method, and swallows what `hear` throws. `hear` gets the first three arguments before
 * a call, or the first argument and the result after it. An inherited method is looked up at each call, since the
 * program may replace it later, as node:domain does with `emit`.
 */
export function observeMethod(
  holder: object,
  name: PropertyKey,
  when: 'before' | 'after',
  hear: (self: never, ...details: [unknown, unknown, unknown]) => void,
): void {
  const first = Reflect.get(holder, name) as Method | undefined;
  if (!first) return;
  const parent = Object.hasOwn(holder, name)
    ? undefined
    : (Object.getPrototypeOf(holder) as Record<PropertyKey, Method>);
  // Servers and emitters call these all the time, and only `arguments` is passed on without a copy.
  /* eslint-disable prefer-rest-params */
  const tell = (self: never, one: unknown, two: unknown, three: unknown): void => {
    try {
      hear(self, one, two, three);
    } catch {
      // That call goes unrecorded.
    }
  };
  function observed(this: never, one: unknown, two: unknown, three: unknown): unknown {
    if (when === 'before') tell(this, one, two, three);
    const result = (parent?.[name] ?? (first as Method)).apply(this, arguments as unknown as unknown[]);
    if (when === 'after') tell(this, one, result, undefined);
    return result;
  }
  /* eslint-enable prefer-rest-params */
  replaceProperty(holder, name, namedLike(first, observed));
}

export const namedLike = <F extends object>(original: Method, standIn: F): F =>
  Object.defineProperties(standIn, { name: { value: original.name }, length: { value: original.length } });

/** Tells `before` of a callback's calls. The callback then runs as it would have. */
export function announced(callback: unknown, before: (args: unknown[]) => void): Method {
  return intercepted(callback as Method, (proceed, _, args) => {
    try {
      before(args);
    } catch {
      // The call then stays open, and the report counts it as unfinished.
    }
    return proceed();
  });
}

/** Unlike `instanceof`, this also recognizes errors from another realm. */
export const isError = (value: unknown): boolean => process.getBuiltinModule('node:util').types.isNativeError(value);

export type Class = (new (...args: unknown[]) => object) & { prototype: object };

/** `construct` makes the instance, with `args` as they are by then. */
export function interceptConstruction(
  exports: object,
  name: string,
  around: (construct: () => object, args: unknown[]) => object,
): void {
  const original = Reflect.get(exports, name) as Class;
  const standIn: Class = new Proxy(original, {
    construct: (_, args: unknown[], target) =>
      around(() => Reflect.construct(original, args, target === standIn ? original : target) as object, args),
  });
  replaceProperty(original.prototype, 'constructor', standIn);
  replaceProperty(exports, name, standIn);
}

export function valueAt(root: unknown, path: readonly string[]): unknown {
  return path.reduce((value, name) => Reflect.get(Object(value) as object, name) as unknown, root);
}

/** One of the bindings that Node's own modules use. */
export function internalBinding(name: string): object {
  const { noDeprecation } = process;
  // Under --no-deprecation, the property cannot be set.
  if (!noDeprecation) process.noDeprecation = true;
  try {
    return (process as unknown as { binding(name: string): object }).binding(name);
  } finally {
    if (noDeprecation === undefined) delete process.noDeprecation;
    else if (!noDeprecation) process.noDeprecation = false;
  }
}
