// FFmpeg's lists of filters, codecs and formats, which outlast stripping.
//
// A list is a row of pointers that ends with a null. Each leads to a description, which begins with a name and a long
// name. The rest of a description changes with every release, so it is followed by its pointers alone.
import { getOrAdd } from '../../base/collections.js';
import type { Image } from './image.js';
import type { Owner } from './owner.js';

const WORD = 8;
const MOST_NAME_BYTES = 48;
const MOST_MEDIA_TYPE = 4;

interface Description {
  address: number;
  name: string;
}

function descriptionAt(image: Image, address: number): Description | undefined {
  const textAt = (slot: number): string =>
    image.bytesAt(image.pointerAt(slot) ?? -1, MOST_NAME_BYTES).toString('latin1');
  // Most rows of pointers are a class's methods, and this spares them a read of the file.
  if (image.pointerAt(address) === undefined) return undefined;
  const name = /^([\w.,+-]+)\0/.exec(textAt(address))?.[1];
  // A build that is made small has no long names.
  const isDescribed = (): boolean =>
    image.pointerAt(address + WORD) === undefined || /^[ -~]{2}/.test(textAt(address + WORD));
  return name !== undefined && isDescribed() ? { address, name } : undefined;
}

function* listsIn(image: Image): Generator<Description[]> {
  const { slots, targets } = image;
  for (let last = 1; last < slots.length; last++) {
    if (slots[last + 1] === slots[last] + WORD || slots[last - 1] !== slots[last] - WORD) continue;
    const list: Description[] = [];
    for (let index = last; slots[index] === slots[last] - WORD * list.length; index--) {
      const description = descriptionAt(image, targets[index]);
      if (!description) break;
      list.push(description);
    }
    if (list.length > 1) yield list;
  }
}

/** After its names, a codec has its media type and its id. */
function isCodec(image: Image, { address }: Description): boolean {
  const numbers = image.bytesAt(address + 2 * WORD, WORD);
  return numbers.length === WORD && numbers.readUInt32LE(0) <= MOST_MEDIA_TYPE && numbers.readUInt32LE(4) > 0;
}

/** Other libraries have such lists too, so a list counts only if it has an entry that nearly every FFmpeg build has. */
function kindOf(image: Image, list: Description[]): Owner['kind'] | undefined {
  const hasAny = (...names: string[]): boolean => list.some(({ name }) => names.includes(name));
  if (hasAny('buffersink') && hasAny('abuffersink')) return 'filter';
  if (hasAny('mov,mp4,m4a,3gp,3g2,mj2', 'matroska,webm', 'matroska', 'mpegts', 'image2')) return 'format';
  const hasCodecs = hasAny('h264', 'aac', 'mjpeg', 'rawvideo', 'pcm_s16le', 'opus', 'vp9');
  return hasCodecs && list.every((each) => isCodec(image, each)) ? 'codec' : undefined;
}

/** Each list's owners, by the addresses of their descriptions. */
export function readFfmpegLists(image: Image): Map<number, Owner>[] {
  // An encoder and a decoder of one name are one owner.
  const equals = new Map<string, Owner>();
  return [...listsIn(image)].flatMap((list) => {
    const kind = kindOf(image, list);
    if (!kind) return [];
    return new Map(
      list.map(({ address, name }) => [address, getOrAdd(equals, `${kind} ${name}`, () => ({ kind, name }))]),
    );
  });
}
