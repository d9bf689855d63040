/** Like Map.groupBy, which Node 20 lacks. */
export function groupBy<T, Key>(items: Iterable<T>, keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) getOrAdd(groups, keyOf(item), () => []).push(item);
  return groups;
}

export function getOrAdd<Key, Value>(
  map: { get(key: Key): Value | undefined; set(key: Key, value: Value): unknown },
  key: Key,
  create: () => NoInfer<Value>,
): Value {
  const known = map.get(key);
  if (known !== undefined) return known;
  const value = create();
  map.set(key, value);
  return value;
}

export function sumBy<T>(items: Iterable<T>, valueOf: (item: T) => number): number {
  let sum = 0;
  for (const item of items) sum += valueOf(item);
  return sum;
}

/** How many of the first indexes pass the test, given that those which pass all come first. */
export function partitionPoint(length: number, passes: (index: number) => boolean): number {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (passes(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function concatenated(columns: ArrayLike<number>[]): Float64Array {
  const whole = new Float64Array(sumBy(columns, ({ length }) => length));
  columns.reduce((offset, column) => (whole.set(column, offset), offset + column.length), 0);
  return whole;
}

/** The item with the largest figure, if that is at least `least`. */
export function mostOf<Item>(
  items: Iterable<Item>,
  figureOf: (item: Item) => number,
  least = -Infinity,
): Item | undefined {
  let [best, most]: [Item | undefined, number] = [undefined, least];
  for (const item of items) if (figureOf(item) >= most) [best, most] = [item, figureOf(item)];
  return best;
}
