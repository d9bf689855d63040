// The names of JavaScript and WebAssembly functions, which V8 writes to a map for perf.
import { getOrAdd, partitionPoint } from '../base/collections.js';

interface MapEntry {
  start: number;
  size: number;
  name: string;
  /** Where in the map its line is. */
  offset: number;
}

/** V8 uses memory again, so an address has the last name that it got before the map had this length. */
export function symbolFinder(map: string): (address: number, mapLength: number) => string | undefined {
  const entries = [...map.matchAll(/^(?:0x)?([\da-f]+) ([\da-f]+) (.*)$/gm)]
    .map(({ 1: start, 2: size, 3: name, index }): MapEntry => ({
      start: Number.parseInt(start, 16),
      size: Number.parseInt(size, 16),
      name,
      offset: index,
    }))
    .sort((a, b) => a.start - b.start);
  const longest = entries.reduce((most, { size }) => Math.max(most, size), 0);
  const byAddress = new Map<number, MapEntry[]>();
  return (address, mapLength) => {
    const holders = getOrAdd(byAddress, address, () => {
      const [first, end] = [address - longest, address].map((bound) =>
        partitionPoint(entries.length, (index) => entries[index].start <= bound),
      );
      return entries
        .slice(first, end)
        .filter(({ start, size }) => address < start + size)
        .sort((a, b) => a.offset - b.offset);
    });
    const name = holders.findLast(({ offset }) => offset < mapLength)?.name;
    return name && Buffer.from(name, 'latin1').toString();
  };
}
