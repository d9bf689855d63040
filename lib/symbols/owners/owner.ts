// The part of a media library that a function works for.
import * as v from 'valibot';

export const PHASES = ['decoding', 'processing', 'encoding'] as const;
export type Phase = (typeof PHASES)[number];

const owner = v.object({
  kind: v.picklist(['filter', 'codec', 'format', ...PHASES]),
  /** FFmpeg's own name for it. A phase of libvips has none. */
  name: v.string(),
});

export const ownership = v.object({
  /** Several may share a function. With none, it hands on to other owners' work. */
  owners: v.array(owner),
  /** The library's tables name the function itself, so one of those ran if it did. Otherwise only they lead to it. */
  isListed: v.boolean(),
});

export type Owner = v.InferOutput<typeof owner>;
export type Ownership = v.InferOutput<typeof ownership>;

/** Takes the address at which a function begins. */
export type OwnershipFinder = (address: number) => Ownership | undefined;
