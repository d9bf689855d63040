// Finds which of FFmpeg's filters, codecs and formats a function is for.
//
// The lists lead to a few functions of each. Most time is spent further on, often on another thread, where none of those
// is on the stack. So the references to a function are followed backwards. If every way ends at the same few owners, it
// is theirs. If one ends outside the library, it is nobody's. Its neighbours in the file say nothing: they may belong to
// the next filter.
import { readFfmpegLists } from './ffmpeg-lists.js';
import type { Image } from './image.js';
import type { Owner, OwnershipFinder } from './owner.js';
import { References } from './references.js';

// No release has had a larger description.
const MOST_DESCRIPTION_BYTES = 512;

/**
 * Bounds the descriptions' sizes. Those in one list are alike, so none is larger than the least distance between two.
 */
function sizesOf(lists: Map<number, Owner>[]): Map<number, number> {
  const sizes = new Map<number, number>();
  for (const list of lists) {
    const addresses = [...list.keys()].sort((a, b) => a - b);
    const size = Math.min(
      MOST_DESCRIPTION_BYTES,
      ...addresses.slice(1).map((address, index) => address - addresses[index]),
    );
    for (const address of addresses) sizes.set(address, size);
  }
  return sizes;
}

/** Undefined if it has no such lists. */
export function ffmpegFinder(image: Image): OwnershipFinder | undefined {
  const lists = readFfmpegLists(image);
  if (lists.length === 0) return undefined;
  const described = new Map(lists.flatMap((list) => [...list]));
  const references = new References(image, sizesOf(lists));
  return (address) => {
    if (!references.isFunction(address)) return undefined;
    const owners = references.rootsOf(address, described) ?? [];
    if (owners.length === 0) return undefined;
    return {
      owners,
      isListed: Boolean(references.rootsOf(address, described, (part) => !references.isFunction(part))?.length),
    };
  };
}
