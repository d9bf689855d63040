// Versions 1 and 2 left it to the reader to know the libraries that the preload records, and kept a stall's facts in its key.
import type { RawEntry } from './metadata.js';

const JOURNEYS = new Map([
  ['node-av', ['decode', 'filter', 'encode']],
  ['webcodecs', ['decode', 'encode']],
]);
const LIBRARIES = ['sharp', ...JOURNEYS.keys()];

/** The entries that version 3 would have in its place. */
export function fromVersion2(entry: RawEntry): RawEntry[] {
  if (entry.type === 'codec')
    return [{ ...entry, advice: 'Try a threadCount of 0, which lets the codec use them all.' }];
  const declaration = entry.type === 'scope' ? (entry.declaration as { domain?: string } | undefined) : undefined;
  const domain = declaration?.domain ?? '';
  if (domain !== 'wrapped' && !LIBRARIES.includes(domain)) return [entry];
  const steps = JOURNEYS.get(domain);
  return [
    { ...entry, declaration: { ...declaration, madeBy: domain === 'wrapped' ? 'wrap' : 'library' } },
    ...(steps ? [{ type: 'journey', declaration: { domain, name: 'transcode', steps, isInferred: true } }] : []),
  ];
}

/** The values that follow a stall's start and length in version 3. */
export const stallOfVersion2 = (key: number): number[] => [key & 15, key & 16, key & 32, 0];
