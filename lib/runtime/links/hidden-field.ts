export interface HiddenField<Value> {
  get(holder: object): Value | undefined;
  set(holder: object, value: Value): void;
}

// A constructor that returns another object lets a subclass put its private fields on that one.
const Borrowed = function (holder: object) {
  return holder;
} as unknown as new (holder: object) => object;

/** A place on any object that the program cannot see, even by inspecting it. It is several times as quick as a WeakMap. */
export function hiddenField<Value>(): HiddenField<Value> {
  return class Field extends Borrowed {
    #value: Value | undefined;

    static get(holder: object): Value | undefined {
      return #value in holder ? holder.#value : undefined;
    }

    static set(holder: object, value: Value): void {
      (#value in holder ? holder : new Field(holder)).#value = value;
    }
  };
}
