// Wrappers for a stream's methods. They stand on that one object, and can be taken off again.

type Method = (...args: unknown[]) => unknown;
type Around = (proceed: Method, args: unknown[]) => unknown;

export interface Patch {
  apply(): void;
  remove(): void;
}

export function hasMethod(object: unknown, name: string | symbol): boolean {
  return typeof Reflect.get(Object(object) as object, name) === 'function';
}

/** A method that the stream lacks is left out. */
export function methodPatch(stream: object, name: string | symbol, around: Around): Patch {
  let isActive = false;
  let installed: { wrapper: Method; replaced: PropertyDescriptor | undefined } | undefined;
  return {
    apply() {
      isActive = true;
      if (installed || !hasMethod(stream, name)) return;
      const original = Reflect.get(stream, name) as Method;
      const proceed: Method = (...args) => original.apply(stream, args);
      const wrapper: Method = (...args) => (isActive ? around(proceed, args) : proceed(...args));
      installed = { wrapper, replaced: Reflect.getOwnPropertyDescriptor(stream, name) };
      Reflect.defineProperty(stream, name, { value: wrapper, writable: true, configurable: true });
    },
    remove() {
      isActive = false;
      // If another wrapper has been put around ours, ours stays, and only passes calls on.
      if (!installed || Reflect.get(stream, name) !== installed.wrapper) return;
      if (installed.replaced) Reflect.defineProperty(stream, name, installed.replaced);
      else Reflect.deleteProperty(stream, name);
      installed = undefined;
    },
  };
}
