// Turns the places that perf and nsys give into code as a capture stores it, so that the reader can name it.
import { existsSync, readFileSync } from 'node:fs';
import { getOrAdd, groupBy, partitionPoint } from '../../base/collections.js';
import { perfMapPath } from '../../protocol/file-names.js';
import { MAP_LENGTH_GAUGE } from '../../protocol/focus-request.js';
import type { Recording } from '../../recording/model.js';
import type { StoredCode } from '../../recording/stack-tables.js';
import { addon } from '../../runtime/addon/load.js';
import { ElfFile } from '../../symbols/elf.js';
import { symbolFinder } from '../../symbols/v8-map.js';

const COMPILED_AT_RUN_TIME = /^\/tmp\/perf-\d+\.map$|^\/\/anon|^\[(unknown|JIT)/;
const NO_SYMBOL = /^(|\[unknown\]|0x[\da-f]+)$/;

export interface Place {
  address: number;
  /** In a library, perf gives the offset into its file. */
  isInFile?: boolean;
  symbol: string;
  module: string;
}

/** `timeNs` is CLOCK_MONOTONIC. */
type CodeFinder = (place: Place, pid: number, timeNs: number) => StoredCode;

/** V8 uses an address again, and perf would take any of its names. So the map is read as it was at the time. */
function v8CodeFinder(recording: Recording): CodeFinder {
  const { gauges, threads } = recording;
  const lengths = [...recording.read(gauges.filter(({ name }) => name === `framescope:${MAP_LENGTH_GAUGE}`))]
    .flatMap((portion) => [...portion.gauges.values()])
    .flatMap(({ value, start, thread }) =>
      Array.from(value, (length, row) => {
        const { pid, originNs = NaN } = threads[thread[row]];
        return { length, pid, timeNs: originNs + start[row] };
      }),
    )
    .sort((a, b) => a.timeNs - b.timeNs);
  const lengthsByPid = groupBy(lengths, ({ pid }) => pid);
  const finders = new Map<number, ReturnType<typeof symbolFinder>>();
  const cleaned = new Map<string, StoredCode>();
  return ({ address }, pid, timeNs) => {
    // Read as Latin-1, an index is a byte's offset.
    const find = getOrAdd(finders, pid, () =>
      symbolFinder(existsSync(perfMapPath(pid)) ? readFileSync(perfMapPath(pid), 'latin1') : ''),
    );
    const own = lengthsByPid.get(pid) ?? [];
    const mapLength = own.at(partitionPoint(own.length, (index) => own[index].timeNs < timeNs))?.length ?? Infinity;
    const name = find(address, mapLength);
    return name === undefined ? null : getOrAdd(cleaned, name, () => addon?.nameWithoutSource(name) ?? null);
  };
}

/** What the tool could not name is told apart by its bounds in the library. */
function nativeCodeAt(
  { address, isInFile, symbol, module: path }: Place,
  files: Map<string, ElfFile | null>,
): StoredCode {
  if (!NO_SYMBOL.test(symbol)) return { symbol, path };
  const file = isInFile ? getOrAdd(files, path, () => ElfFile.open(path) ?? null) : null;
  const inTables = file?.addressOf(address) ?? NaN;
  const bounds = file?.boundsAt(inTables);
  if (!file || !bounds) return path.startsWith('[') ? null : { path };
  const [offset, gapOffset] = bounds.isGap ? [inTables, bounds.start] : [bounds.start, 0];
  return { module: { path, buildId: file.buildId, holdsV8: false }, offset, gapOffset };
}

/** All places in one function give one object, which keeps the table of stacks small. */
export function codeFinder(recording: Recording): CodeFinder {
  const findV8Code = v8CodeFinder(recording);
  const files = new Map<string, ElfFile | null>();
  const [byPlace, byText] = [new Map<Place, StoredCode>(), new Map<string, StoredCode>()];
  const shared = (code: StoredCode): StoredCode => getOrAdd(byText, JSON.stringify(code), () => code);
  return (place, pid, timeNs) =>
    COMPILED_AT_RUN_TIME.test(place.module)
      ? findV8Code(place, pid, timeNs)
      : getOrAdd(byPlace, place, () => shared(nativeCodeAt(place, files)));
}
