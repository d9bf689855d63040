// Makes V8 write its map of names during a run, and names the samples by it afterwards.
import { constants, copyFileSync, existsSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { sampleFilter } from '../../analysis/stacks/focus.js';
import { addWeight, type Stack, type Stacks } from '../../analysis/stacks/stacks.js';
import { getOrAdd, groupBy, partitionPoint } from '../../base/collections.js';
import { packageRoot } from '../../base/package.js';
import { perfMapPath } from '../../protocol/file-names.js';
import { MAP_LENGTH_GAUGE } from '../../protocol/focus-request.js';
import type { Recording } from '../../recording/model.js';
import { ElfFile } from '../../symbols/elf.js';
import { fileNameOf, type NamedFunction } from '../../symbols/functions.js';
import { Namer } from '../../symbols/namer.js';
import { SourceMaps } from '../../symbols/source-maps.js';
import { symbolFinder } from '../../symbols/v8-map.js';
import type { RawSample, Sampled, StackEntry } from './sampler.js';
import { removeFiles, v8Logs } from './v8-logs.js';

export function namingEnvironment(): NodeJS.ProcessEnv {
  const preload = JSON.stringify(join(packageRoot(), 'dist', 'remove-own-logs.cjs'));
  return {
    NODE_OPTIONS:
      `${process.env.NODE_OPTIONS ?? ''} --perf-basic-prof --interpreted-frames-native-stack --require ${preload}`.trim(),
  };
}

/** The raw profile needs the map, and /tmp is emptied. */
function keepMap(pid: number, folder: string): void {
  const copy = join(folder, basename(perfMapPath(pid)));
  if (existsSync(perfMapPath(pid)) && !existsSync(copy)) copyFileSync(perfMapPath(pid), copy, constants.COPYFILE_EXCL);
}

/** Returns a function that finds V8's name for an address. perf would take any of its names, and nsys none. */
function v8NameFinder(recording: Recording): (sample: RawSample, address: number) => string | undefined {
  const { gauges, threads } = recording;
  const lengths = [...recording.read(gauges.filter(({ name }) => name === `framescope:${MAP_LENGTH_GAUGE}`))]
    .flatMap((portion) => [...portion.gauges.values()])
    .flatMap(({ value, start, thread }) =>
      Array.from(value, (length, row) => ({
        length,
        pid: threads[thread[row]].pid,
        timeNs: start[row] + (threads[thread[row]].originNs ?? NaN),
      })),
    )
    .sort((a, b) => a.timeNs - b.timeNs);
  const lengthsByPid = groupBy(lengths, ({ pid }) => pid);
  const finders = new Map<number, ReturnType<typeof symbolFinder>>();
  return ({ pid, timeNs }, address) => {
    // Read as Latin-1, an index is a byte's offset.
    const find = getOrAdd(finders, pid, () =>
      symbolFinder(existsSync(perfMapPath(pid)) ? readFileSync(perfMapPath(pid), 'latin1') : ''),
    );
    const own = lengthsByPid.get(pid) ?? [];
    const mapLength = own.at(partitionPoint(own.length, (index) => own[index].timeNs < timeNs))?.length ?? Infinity;
    return find(address, mapLength);
  };
}

/** Returns a function that names native code. What the tool could not name is told apart by its bounds. */
function nativeNamer(namer: Namer): (entry: StackEntry) => NamedFunction {
  const files = new Map<string, ElfFile | null>();
  return ({ address, isInFile, symbol, module: path }) => {
    if (!/^(|\[unknown\]|0x[\da-f]+)$/.test(symbol))
      return namer.intern({ name: symbol, module: fileNameOf(path), language: 'native' });
    const file = isInFile ? getOrAdd(files, path, () => ElfFile.open(path) ?? null) : null;
    const inTables = file?.addressOf(address) ?? NaN;
    const bounds = file?.boundsAt(inTables);
    if (!file || !bounds) return namer.unknown(path.startsWith('[') ? '' : path);
    const place = bounds.isGap ? { offset: inTables, gapOffset: bounds.start } : { offset: bounds.start, gapOffset: 0 };
    return namer.ofNative({ module: file, ...place }, Infinity);
  };
}

/** The stacks of the chosen frames, out of an outside tool's files. */
export async function nameSamples(
  { folder, recording, calls }: Sampled,
  paths: string[],
  samplesIn: (path: string) => AsyncIterable<RawSample> | Iterable<RawSample>,
): Promise<Stacks> {
  for (const { pid } of recording.processes) {
    keepMap(pid, folder);
    removeFiles(v8Logs(pid));
  }
  const namer = new Namer();
  const maps = new SourceMaps(Date.parse(recording.processes[0].startedAt));
  const [counts, findV8Name, nameNative] = [sampleFilter(calls), v8NameFinder(recording), nativeNamer(namer)];
  const named = new Map<StackEntry | string, { function: NamedFunction; number: number }>();
  const stepOf = (sample: RawSample, entry: StackEntry): { function: NamedFunction; number: number } => {
    const code = /^\/tmp\/perf-\d+\.map$|^\/\/anon|^\[(unknown|JIT)/.test(entry.module)
      ? (findV8Name(sample, entry.address) ?? '')
      : entry;
    return getOrAdd(named, code, () => ({
      function: typeof code !== 'string' ? nameNative(code) : code === '' ? namer.unknown() : namer.ofV8(code, maps),
      number: named.size,
    }));
  };
  const stacks: Stacks = new Map();
  const alike = new Map<string, Stack>();
  for (const path of paths) {
    for await (const sample of samplesIn(path)) {
      if (!counts(sample)) continue;
      const steps = sample.stack.map((entry) => stepOf(sample, entry));
      const stack = getOrAdd(alike, steps.map(({ number }) => number).join(), () =>
        steps.length > 0 ? steps : [{ function: namer.unknown() }],
      );
      addWeight(stacks, stack, { samples: 1, amount: 1 });
    }
  }
  return stacks;
}
