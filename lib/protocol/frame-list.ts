// Lists of frames, as `--frames` takes them: 7,40-44
import { invalid, shown } from '../base/checks.js';
import { partitionPoint } from '../base/collections.js';

/** Whole numbers are bigints, so that ids beyond 2^53 stay exact. */
export type FrameValue = number | bigint;
export type FrameRange = [first: FrameValue, last: FrameValue];

const NUMBER = String.raw`-?\d+(?:\.\d+)?(?:e[+-]?\d+)?`;
const ITEM = new RegExp(`^(${NUMBER})(?:(?:-|–|\\.\\.)(${NUMBER}))?$`, 'i');

export function toFrameValue(key: number | string): FrameValue {
  if (/^-?\d+$/.test(String(key))) return BigInt(key);
  return Number.isSafeInteger(Number(key)) ? BigInt(Number(key)) : Number(key);
}

const ascending = ([a]: FrameRange, [b]: FrameRange): number => Number(a > b) - Number(a < b);

/** In ascending order, with no overlaps. */
export function parseFrameList(text: string): FrameRange[] {
  const items = text
    .replaceAll(/(?<=\d)\s+([-–])\s+/g, '$1')
    .split(/[\s,;]+/)
    .filter(Boolean);
  if (items.length === 0) throw invalid('The list of frames is empty. Give ids and ranges, such as 7,40-44.');
  const ranges = items.map((item): FrameRange => {
    const [, first = '', last = first] = ITEM.exec(item) ?? [];
    if (first === '' || !Number.isFinite(Number(first) + Number(last)))
      throw invalid(`${shown(item)} is no frame or range of frames. Give ids and ranges, such as 7,40-44.`);
    const range: FrameRange = [toFrameValue(first), toFrameValue(last)];
    if (range[0] > range[1]) throw invalid(`The range ${item} runs backwards. Write ${last}-${first}.`);
    return range;
  });
  const merged: FrameRange[] = [];
  for (const range of ranges.sort(ascending)) {
    const previous = merged.at(-1);
    if (!previous || range[0] > previous[1]) merged.push(range);
    else if (range[1] > previous[1]) previous[1] = range[1];
  }
  return merged;
}

export function listHas(ranges: readonly FrameRange[], key: FrameValue): boolean {
  const before = partitionPoint(ranges.length, (index) => ranges[index][1] < key);
  return before < ranges.length && ranges[before][0] <= key;
}

/** Each id once, in ascending order. */
export function sortedFrames<Key extends number | string>(frames: Iterable<Key>): Key[] {
  return [...new Set(frames)]
    .map((key) => [toFrameValue(key), key] as const)
    .sort(([a], [b]) => Number(a > b) - Number(a < b))
    .map(([, key]) => key);
}

/** Lists each id singly, since a range would take in any fractional ids between. */
export function formatFrameList(frames: (number | string)[]): string {
  return sortedFrames(frames).join(',');
}
