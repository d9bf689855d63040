// Copies the last stretch of a rolling capture into a recording of its own.
import { checkOptions, invalid, shown } from '../../base/checks.js';
import { FramescopeError, messageOf, systemCodeOf } from '../../base/errors.js';
import { RECORDING_EXTENSION } from '../../protocol/file-names.js';
import { after } from '../addon/clock.js';
import { addon } from '../addon/load.js';
import type { Addon, Slot } from '../addon/types.js';
import { isTaken, nameSuffix, timestamp } from './begin.js';
import { type Destination, stemOf } from './destination.js';
import { recentBytes } from './recent-bytes.js';

const SLOTS: Slot[] = ['program', 'command'];
const LOOK_MS = 2;

export interface SaveRecentOptions extends Destination {
  /** How far to go back. By default, as far as the capture reaches without a gap. */
  seconds?: number;
}

/** Resolves once the calls that have ended by now are in the capture's files. */
async function flush(native: Addon, slot: Slot, nowNs: number): Promise<void> {
  const number = native.captureNumber(slot);
  while (native.captureNumber(slot) === number && (native.lookAtRolling(slot, true)?.savedNs ?? nowNs) < nowNs)
    await new Promise<void>((resolve) => after(LOOK_MS, resolve, { keepsAlive: true }));
}

/** Writes a draft and renames it when whole. An empty file claims the name first, since a rename would overwrite. */
async function writeUnderFreeName(stem: string, bytes: AsyncIterable<Buffer>): Promise<string> {
  const { rename, rm, writeFile } = process.getBuiltinModule('node:fs/promises');
  const own = { flag: 'wx', mode: 0o600 };
  const draft = stem.replace(/[^/]*$/, `.framescope-${process.pid}-${Math.random().toString(36).slice(2)}.partial`);
  try {
    await writeFile(draft, bytes, own);
    for (let tried = 0; ; tried++) {
      const path = stem + nameSuffix(tried) + RECORDING_EXTENSION;
      if (isTaken(path)) continue;
      const refusal = await writeFile(path, '', own).catch((error: unknown) => error as Error);
      if (refusal && systemCodeOf(refusal) !== 'EEXIST') throw refusal;
      if (!refusal) return await rename(draft, path).then(() => path);
    }
  } finally {
    await rm(draft, { force: true });
  }
}

/** Writes the last stretch of the rolling capture as a recording of its own. The capture goes on. */
export async function saveRecent(options: SaveRecentOptions = {}): Promise<{ files: string[] }> {
  checkOptions(options, ['seconds', 'outputPath', 'fileName'], 'saveRecent()');
  const { seconds = Infinity, outputPath = '', fileName = '' } = options;
  if (!(typeof seconds === 'number' && seconds > 0))
    throw invalid(`seconds must be a number above 0, not ${shown(seconds)}.`);
  const stem = stemOf({ outputPath, fileName: fileName === '' ? `recent-${timestamp()}` : fileName }) ?? '';
  if (!addon) return { files: [] };
  const slot = SLOTS.find((each) => addon?.lookAtRolling(each, false));
  const rolling = slot && addon.lookAtRolling(slot, false);
  if (!rolling) {
    throw new FramescopeError(
      'not-rolling',
      'No rolling capture is running. Start one with keepSeconds, `record --keep` or FRAMESCOPE_KEEP.',
    );
  }
  await flush(addon, slot, rolling.nowNs);
  try {
    return {
      files: [await writeUnderFreeName(stem, recentBytes(rolling.path, rolling.nowNs - 1e9 * seconds, rolling.nowNs))],
    };
  } catch (cause) {
    throw new FramescopeError(
      'output-unwritable',
      `Cannot save ${stem}${RECORDING_EXTENSION} (${messageOf(cause)}). Choose a writable folder with free space.`,
      { cause },
    );
  }
}
