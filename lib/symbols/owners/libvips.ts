// Tells libvips's decoding, processing and encoding apart.
//
// Each of its operations is a class, and one function registers that with its name, such as `VipsForeignLoadJpeg`. From
// there, references lead to its methods. This needs unwind tables, which sharp's own build of libvips lacks.
import type { Image } from './image.js';
import type { Ownership, OwnershipFinder, Phase } from './owner.js';
import { References } from './references.js';

const CLASS_NAME = /(?<=\0)Vips\w+(?=\0)/g;
const NO_OPERATION =
  /^Vips(Object|Image|Region|Operation|Connection|Source|Target|Sbuf|ThreadState|Foreign|Format|Jpeg)/;

export const isLibvips = (path: string): boolean => /\/libvips[^/]*$/.test(path);

const ownedBy = (kind: Phase): Ownership => ({ owners: [{ kind, name: '' }], isListed: true });

function phaseOf(className: string): Phase | undefined {
  if (className.startsWith('VipsForeignLoad')) return 'decoding';
  if (className.startsWith('VipsForeignSave')) return 'encoding';
  return NO_OPERATION.test(className) ? undefined : 'processing';
}

export function libvipsFinder(image: Image): OwnershipFinder {
  const references = new References(image);
  const classes = new Map<number, Phase>();
  for (const section of image.data) {
    for (const { 0: name, index } of image.contentsOf(section).toString('latin1').matchAll(CLASS_NAME)) {
      const phase = phaseOf(name);
      if (phase) for (const part of references.referrersOf(section.address + index)) classes.set(part, phase);
    }
  }
  return (address) => {
    const phases = references.isFunction(address) ? references.rootsOf(address, classes) : undefined;
    return phases?.length === 1 ? ownedBy(phases[0]) : undefined;
  };
}

/** By a function's exported name, in libvips or in one of its codecs. */
export function libvipsOwnershipOf(name = ''): Ownership | undefined {
  // An operation pulls its pixels through these, so whatever runs inside them is not its own work.
  if (/^vips_region_(prepare|fill)/.test(name)) return { owners: [], isListed: true };
  if (
    /^(jpeg_(read_|start_decompress)|s?png_(read|decode)_|WebPI?Decode|WebPAnimDecoder|TIFFRead|heif_decode_)/.test(
      name,
    )
  )
    return ownedBy('decoding');
  const isEncoder =
    /^(jpeg_(write_|finish_compress)|s?png_(write|encode)_|WebPEncode|TIFFWrite|heif_context_encode_)/.test(name);
  return isEncoder ? ownedBy('encoding') : undefined;
}
