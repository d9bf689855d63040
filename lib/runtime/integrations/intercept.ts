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
export function replaceProperty(holder: object, name: string, value: unknown): boolean {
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

/** Also of another realm. */
export const isError = (value: unknown): boolean => process.getBuiltinModule('node:util').types.isNativeError(value);

export function endCall(call: { fail(): void; end(): void }, hasFailed: boolean): void {
  if (hasFailed) call.fail();
  call.end();
}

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

/** An addon that we know. */
export interface Integration {
  library: string;
  /** Matches the name of its binary. */
  file: RegExp;
  /** The functions that it must export, such as `Decoder.prototype.decode`. */
  needs: string[];
  instrument(exports: object): void;
}
