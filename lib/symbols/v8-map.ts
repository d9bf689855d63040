// The names of JavaScript and WebAssembly functions, which V8 writes to a map for perf.
import { constants, copyFileSync, existsSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { getOrAdd, groupBy, partitionPoint } from '../base/collections.js';
import { packageRoot } from '../base/package.js';
import { MAP_LENGTH_GAUGE, perfMapPath } from '../protocol/record-request.js';
import type { Recording } from '../recording/model.js';
import type { RawSample } from '../tools/focus/sampler.js';

export function namingEnvironment(): NodeJS.ProcessEnv {
  const preload = JSON.stringify(join(packageRoot(), 'dist', 'remove-own-logs.cjs'));
  return {
    NODE_OPTIONS:
      `${process.env.NODE_OPTIONS ?? ''} --perf-basic-prof --interpreted-frames-native-stack --require ${preload}`.trim(),
  };
}

/** The raw profile needs the map, and /tmp is emptied. */
export function keepMap(pid: number, folder: string): void {
  const copy = join(folder, basename(perfMapPath(pid)));
  if (existsSync(perfMapPath(pid)) && !existsSync(copy)) copyFileSync(perfMapPath(pid), copy, constants.COPYFILE_EXCL);
}

/** One name for a function, whichever of V8's compilers made its code. */
export function functionName(symbol: string, module: string): string {
  if (symbol === '' || symbol === '[unknown]' || /^0x[\da-f]+$/.test(symbol))
    return module === '' || module.startsWith('[') ? '[unknown]' : `[unknown in ${basename(module)}]`;
  const [, compiled = ''] =
    /^(?:JS|LazyCompile|Function|InterpretedFunction|Script|Eval):[~^+*']*(.*)$/.exec(symbol) ?? [];
  if (compiled === '') return symbol;
  const wasm = /^(.*)-\d+-(?:liftoff|turbofan)$/.exec(compiled);
  if (wasm) return `${wasm[1]} (WebAssembly)`;
  const [, name = compiled, file = '', line = ''] =
    /^((?:[gs]et )?\S*) (.*?)(?::(\d+)(?::\d+)?)?$/.exec(compiled) ?? [];
  const place = file.startsWith('data:') ? 'data URL' : basename(file);
  return `${name || 'anonymous'}${place && ` (${place}${line && `:${line}`})`}`;
}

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

/** Returns a function that names a sample's stack. perf would take any of an address's names, and nsys none. */
export function stackNamer({ gauges, threads }: Recording): (sample: RawSample) => string[] {
  const lengths = (gauges.find(({ name }) => name === `framescope:${MAP_LENGTH_GAUGE}`)?.marks ?? [])
    .flatMap(({ frame, start, thread }) =>
      Array.from(frame, (length, row) => ({
        length,
        pid: threads[thread[row]].pid,
        timeNs: start[row] + (threads[thread[row]].originNs ?? NaN),
      })),
    )
    .sort((a, b) => a.timeNs - b.timeNs);
  const lengthsByPid = groupBy(lengths, ({ pid }) => pid);
  const finders = new Map<number, ReturnType<typeof symbolFinder>>();
  const names = new Map<string, string>();
  return ({ pid, timeNs, stack }) => {
    // Read as Latin-1, an index is a byte's offset.
    const find = getOrAdd(finders, pid, () =>
      symbolFinder(existsSync(perfMapPath(pid)) ? readFileSync(perfMapPath(pid), 'latin1') : ''),
    );
    const own = lengthsByPid.get(pid) ?? [];
    const mapLength = own.at(partitionPoint(own.length, (index) => own[index].timeNs < timeNs))?.length ?? Infinity;
    return stack.map(({ address, symbol, module }) => {
      const [name, from] = /^\/tmp\/perf-\d+\.map$|^\/\/anon|^\[(unknown|JIT)/.test(module)
        ? [find(address, mapLength) ?? '', '']
        : [symbol, module];
      return getOrAdd(names, `${name} ${from}`, () => functionName(name, from));
    });
  };
}
