// Makes V8 write its map of names during a run, and names the samples by it afterwards.
import { constants, copyFileSync, existsSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { getOrAdd, groupBy, partitionPoint } from '../../base/collections.js';
import { packageRoot } from '../../base/package.js';
import { perfMapPath } from '../../protocol/file-names.js';
import { MAP_LENGTH_GAUGE } from '../../protocol/focus-request.js';
import type { Recording } from '../../recording/model.js';
import { functionName, symbolFinder } from '../../symbols/v8-map.js';
import type { RawSample } from './sampler.js';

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

/** Returns a function that names a sample's stack. perf would take any of an address's names, and nsys none. */
export function stackNamer(recording: Recording): (sample: RawSample) => string[] {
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
