// Finds which of FFmpeg's filters, codecs and formats a function is for.
//
// The lists lead to a few functions of each. Most time is spent further on, often on another thread, where none of those
// is on the stack. So the references to a function are followed backwards. If every way ends at the same few owners, it
// is theirs. If one ends outside the library, it is nobody's. Its neighbours in the file say nothing: they may belong to
// the next filter.
import { readFfmpegLists } from './ffmpeg-lists.js';
import type { Image } from './image.js';
import type { OwnershipFinder } from './owner.js';
import { References } from './references.js';

/** Undefined if it has no such lists. */
export function ffmpegFinder(image: Image): OwnershipFinder | undefined {
  const described = readFfmpegLists(image);
  if (described.size === 0) return undefined;
  const references = new References(image);
  return (address) => {
    if (!references.isFunction(address)) return undefined;
    const listing = references.rootsOf(address, described, (part) => !references.isFunction(part)) ?? [];
    const owners = references.rootsOf(address, described) ?? listing;
    return owners.length > 0 ? { owners, isListed: listing.length > 0 } : undefined;
  };
}
