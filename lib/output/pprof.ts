// A recording's samples in the format of Google's pprof.
import { gzipSync } from 'node:zlib';
import { type FunctionInput, Profile, type SampleInput, StringTable } from 'pprof-format';
import { hasFlag, isFirstMention, namedEntries, type NamedProfile, type Samples } from '../analysis/stacks/samples.js';
import { type Stack, withAddress } from '../analysis/stacks/stacks.js';
import { MemoryCourses } from '../analysis/whole-run/memory-frames.js';
import { heldAtPeak } from '../analysis/whole-run/memory.js';
import { getOrAdd, groupBy } from '../base/collections.js';
import { SampleFlag } from '../protocol/format.js';
import { threadTitle } from '../recording/thread-data.js';
import { labelOf, type NamedFunction } from '../symbols/functions.js';
import { printable } from './terminal.js';

/** Only a call that kept its own samples has a frame. */
const frameOf = ({ scope, call }: NamedProfile): string | undefined =>
  scope?.kind === 'frames' && call ? String(call.frame) : undefined;

/** pprof merges functions with the same name, so such names get their file added, or its whole path if need be. */
function distinctNames(functions: NamedFunction[]): string[] {
  const placed = (each: NamedFunction): string =>
    each.file === undefined && each.module !== undefined ? `${each.name} (${each.module})` : labelOf(each);
  const [byName, byPlace] = [groupBy(functions, ({ name }) => name), groupBy(functions, placed)];
  return functions.map((each) => {
    if (each.name !== 'anonymous' && byName.get(each.name)?.length === 1) return each.name;
    const isEnough = each.file === undefined || byPlace.get(placed(each))?.length === 1;
    return isEnough ? placed(each) : `${each.name} (${[each.file, each.line ?? []].flat().join(':')})`;
  });
}

interface Entry {
  stack: Stack;
  values: number[];
  labels: Record<string, string | undefined>;
}

function encode(types: [type: string, unit: string][], entries: Entry[]): Uint8Array {
  const strings = new StringTable();
  // pprof prints names without escaping them, so control characters are escaped here.
  const textId = (text: string): number => strings.dedup(printable(text));
  const ids = new Map<NamedFunction, number>();
  const sample = entries.map(({ stack, values, labels }): SampleInput => ({
    locationId: withAddress(stack)
      .map((step) => getOrAdd(ids, step.function, () => ids.size + 1))
      .reverse(),
    value: values,
    label: Object.entries(labels).flatMap(([key, text]) => (text ? { key: textId(key), str: textId(text) } : [])),
  }));
  const names = distinctNames([...ids.keys()]);
  const functions = [...ids].map(([{ file, module, line }, id]): FunctionInput => ({
    id,
    name: textId(names[id - 1]),
    filename: textId(file ?? module ?? ''),
    startLine: line,
  }));
  const profile = new Profile({
    sampleType: types.map(([type, unit]) => ({ type: strings.dedup(type), unit: strings.dedup(unit) })),
    sample,
    // This mapping tells pprof that the names are complete, so it does not look for a program to read them from.
    mapping: [{ id: 1, hasFunctions: true, hasFilenames: true, hasLineNumbers: true }],
    location: functions.map(({ id, startLine }) => ({ id, mappingId: 1, line: [{ functionId: id, line: startLine }] })),
    function: functions,
    stringTable: strings,
  });
  return gzipSync(profile.encode());
}

export function toPprof({ profiles, recording }: Samples): Uint8Array {
  const entries = profiles.flatMap((profile) =>
    Array.from(namedEntries([profile], isFirstMention), ([{ stack }, entry]) => ({
      stack,
      values: [entry.samples, entry.amount],
      labels: {
        scope: profile.scope?.name,
        frame: frameOf(profile),
        thread: threadTitle(recording.threads[entry.thread]),
        state: hasFlag(entry, SampleFlag.asleep) ? 'asleep' : 'running',
        guessed: stack.some(({ isGuessed }) => isGuessed) ? 'true' : undefined,
      },
    })),
  );
  return encode(
    [
      ['samples', 'count'],
      ['time', 'nanoseconds'],
    ],
    entries,
  );
}

/** What each process of the largest run held at its peak. */
export function toHeapPprof(samples: Samples): Uint8Array {
  const { all } = new MemoryCourses(samples.recording);
  const entries = all
    .filter(({ memory }) => memory.run === all[0].memory.run)
    .flatMap((course) =>
      heldAtPeak(course, samples).map(({ named, bytes, isObjects }) => ({
        stack: named.stack,
        values: [bytes],
        labels: { kind: isObjects ? 'objects' : 'blocks', pid: String(course.memory.pid) },
      })),
    );
  return encode([['inuse_space', 'bytes']], entries);
}
