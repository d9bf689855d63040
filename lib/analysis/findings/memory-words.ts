// How memory's parts and holders are put in words.
import { formatBytes } from '../../base/numbers.js';
import { MEMORY_PARTS, type MemoryPart, type MemoryParts } from '../../protocol/memory.js';
import { fileNameOf, type FunctionPlace, placeOf } from '../../symbols/functions.js';
import type { Holder } from '../stacks/holders.js';

export const PART_NAMES: Record<MemoryPart, string> = {
  heap: 'JS heap',
  buffers: 'Buffers',
  native: 'native',
  allocator: 'kept by the allocator',
  other: 'other',
};

// A smaller part is left out of a line.
const LEAST_SHARE = 0.05;

/** `Buffers 640 MB · native 21 MB · other 60 MB`, largest first. */
export function partsWords(parts: MemoryParts): string {
  const sized = MEMORY_PARTS.map((part) => ({ part, bytes: parts[part] ?? 0 })).sort((a, b) => b.bytes - a.bytes);
  return sized
    .filter(({ bytes }) => bytes > LEAST_SHARE * sized[0].bytes)
    .map(({ part, bytes }) => `${PART_NAMES[part]} ${formatBytes(Math.round(bytes / 1e6) * 1e6)}`)
    .join(' · ');
}

/** With three digits, since a frame may add only a few bytes. */
export const smallBytes = (bytes: number): string =>
  bytes >= 999_500 ? formatBytes(bytes) : `${Number((bytes / 1000).toPrecision(3))} kB`;

/** An estimate has two digits. */
export const roughBytes = (bytes: number): string => formatBytes(Number(bytes.toPrecision(2)));

export function functionWords(place: FunctionPlace): string {
  if (place.file === undefined) return place.name;
  if (place.name === 'anonymous' && place.line === 1) return `The top level of ${fileNameOf(place.file)}`;
  return place.name === '' || place.name === 'anonymous'
    ? `The code at ${placeOf(place)}`
    : `\`${place.name}\` (${placeOf(place)})`;
}

/**
 * Says "at least" of objects: they are sampled only once the heap is large, and listed only after a full collection.
 */
export const holderWords = ({ function: place, kind, bytes, through }: Holder): string =>
  `${functionWords(place)} allocated ${kind === 'objects' ? 'at least' : 'about'} ${roughBytes(bytes)} that is still held${through ? `, through ${through}` : ''}.`;
