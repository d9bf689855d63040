import { FramescopeError } from '../base/errors.js';
import { BlockType, FIRST_BLOCK } from '../protocol/format.js';
import { BlockFile, type Source } from './blocks.js';
import { type EntryOf, parseEntry, rawEntries } from './metadata.js';

/** One file of a capture, as far as its first block tells. */
export interface CaptureFile extends Source {
  version: number;
  size: number;
  header: EntryOf<'capture'>;
}

/** One process's capture. It has the path and the header of its first part. */
export interface Capture extends Pick<CaptureFile, 'path' | 'version' | 'header'> {
  /** Its file, or the parts of a rolling capture. What its black box held comes last. */
  parts: CaptureFile[];
  isRunning: boolean;
}

/** 0 unless it is a part of a rolling capture. */
export const numberOf = ({ header }: CaptureFile): number => header.part?.number ?? 0;

export function captureOf(parts: CaptureFile[], isRunning = false): Capture {
  const [{ path, version, header }] = parts;
  return { path, version, header, parts, isRunning };
}

export function peekCapture(path: string, fd?: number): CaptureFile {
  return BlockFile.use({ path, fd }, (file) => {
    const version = file.version();
    let header: CaptureFile['header'] | undefined;
    file.walk({ from: FIRST_BLOCK, to: file.size }, true, (type, payload) => {
      if (type !== BlockType.metadata) return false;
      const [first] = rawEntries(payload.json())
        .filter((entry) => entry.type === 'capture')
        .map(parseEntry) as (CaptureFile['header'] | undefined)[];
      if (!first) throw new RangeError('its first metadata does not describe the capture');
      // No checksum covers the version at the file's start, so it is checked against the header, which has it from
      // version 3 on.
      if ((first.version ?? Math.min(version, 2)) !== version) throw new RangeError('its format version is wrong');
      header = first;
      return true;
    });
    if (header) return { path, fd, version, size: file.size, header };
    throw new FramescopeError(
      'recording-empty',
      `${path} is cut off before its first block, and holds nothing. Record it again.`,
    );
  });
}
