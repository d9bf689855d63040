// A recording's samples in the format of Google's pprof.
import { gzipSync } from 'node:zlib';
import { type FunctionInput, type LabelInput, Profile, type SampleInput, StringTable } from 'pprof-format';
import { hasFlag, isFirstMention, namedEntries, type NamedProfile, type Samples } from '../analysis/stacks/samples.js';
import { getOrAdd } from '../base/collections.js';
import { SampleFlag } from '../protocol/format.js';
import { threadTitle } from '../recording/model.js';
import type { NamedFunction } from '../symbols/functions.js';

/** Only a call that kept its own samples has a frame. */
const frameOf = ({ scope, call }: NamedProfile): string | undefined =>
  scope?.kind === 'frames' && call ? String(call.frame) : undefined;

export function toPprof({ profiles, recording }: Samples): Uint8Array {
  const strings = new StringTable();
  const ids = new Map<NamedFunction, number>();
  const labelsOf = (texts: Record<string, string | undefined>): LabelInput[] =>
    Object.entries(texts).flatMap(([key, text]) => (text ? { key: strings.dedup(key), str: strings.dedup(text) } : []));
  const sample = profiles.flatMap((profile) =>
    Array.from(namedEntries([profile], isFirstMention), ([{ stack }, entry]): SampleInput => ({
      locationId: stack.map((step) => getOrAdd(ids, step.function, () => ids.size + 1)).reverse(),
      value: [entry.samples, entry.amount],
      label: labelsOf({
        scope: profile.scope?.name,
        frame: frameOf(profile),
        thread: threadTitle(recording.threads[entry.thread]),
        state: hasFlag(entry, SampleFlag.asleep) ? 'asleep' : 'running',
        guessed: stack.some(({ isGuessed }) => isGuessed) ? 'true' : undefined,
      }),
    })),
  );
  const functions = [...ids].map(([{ name, file, module, line }, id]): FunctionInput => ({
    id,
    name: strings.dedup(name),
    filename: strings.dedup(file ?? module ?? ''),
    startLine: line,
  }));
  const typeOf = (type: string, unit: string): object => ({ type: strings.dedup(type), unit: strings.dedup(unit) });
  const profile = new Profile({
    sampleType: [typeOf('samples', 'count'), typeOf('time', 'nanoseconds')],
    sample,
    // It tells pprof that there is no program to look names up in.
    mapping: [{ id: 1, hasFunctions: true, hasFilenames: true, hasLineNumbers: true }],
    location: functions.map(({ id, startLine }) => ({ id, mappingId: 1, line: [{ functionId: id, line: startLine }] })),
    function: functions,
    stringTable: strings,
  });
  return gzipSync(profile.encode());
}
