import { FramescopeError } from '../base/errors.js';
import { BlockType } from '../protocol/format.js';
import { BlockFile, FIRST_BLOCK } from './blocks.js';
import { type EntryOf, parseEntry, rawEntries } from './metadata.js';

/** One process's capture, as far as its first block tells. */
export interface CaptureFile {
  path: string;
  version: number;
  size: number;
  header: EntryOf<'capture'>;
}

export function peekCapture(path: string): CaptureFile {
  return BlockFile.use(path, (file) => {
    const version = file.version();
    let header: CaptureFile['header'] | undefined;
    file.walk({ from: FIRST_BLOCK, to: file.size }, true, (type, payload) => {
      if (type !== BlockType.metadata) return false;
      const [first] = rawEntries(payload.json())
        .filter((entry) => entry.type === 'capture')
        .map(parseEntry) as (CaptureFile['header'] | undefined)[];
      if (!first) throw new RangeError('its first metadata does not describe the capture');
      header = first;
      return true;
    });
    if (header) return { path, version, size: file.size, header };
    throw new FramescopeError(
      'recording-empty',
      `${path} is cut off before its first block, and holds nothing. Record it again.`,
    );
  });
}
