// The libraries whose stripped functions we can place.
import { attempt } from '../../base/errors.js';
import type { ElfFile } from '../elf.js';
import { ffmpegFinder } from './ffmpeg.js';
import { Image } from './image.js';
import { isLibvips, libvipsFinder } from './libvips.js';
import type { OwnershipFinder } from './owner.js';

/** It finds nothing in any other library, nor in one that is damaged. */
export function ownershipFinderOf(file: ElfFile): OwnershipFinder {
  return attempt(() => (isLibvips(file.path) ? libvipsFinder : ffmpegFinder)(new Image(file))) ?? (() => undefined);
}
