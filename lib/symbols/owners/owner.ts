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
  /** Several owners may share a function. With none, the function only passes on to other owners' work. */
  owners: v.array(owner),
  /**
   * True if the library's tables name this very function, so one of its owners ran. Otherwise only they refer to it.
   */
  isListed: v.boolean(),
});

export type Owner = v.InferOutput<typeof owner>;
export type Ownership = v.InferOutput<typeof ownership>;

/** Takes the address at which a function begins. */
export type OwnershipFinder = (address: number) => Ownership | undefined;
