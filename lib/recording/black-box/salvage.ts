// Moves a dead process's black box into its recording. It is a bundle of its own, loaded only when there is such a box.
import {
  closeSync,
  existsSync,
  fstatSync,
  ftruncateSync,
  lstatSync,
  openSync,
  readdirSync,
  renameSync,
  rmSync,
  writeSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { attempt } from '../../base/errors.js';
import { PARKED_PREFIX, parkedPathOf } from '../../protocol/black-box.js';
import { parsePartPath, partsOf } from '../../protocol/file-names.js';
import { peekCapture } from '../capture-file.js';
import { type BoxFiles, CHECKPOINT, readBoxFiles } from './files.js';
import { blocksOfBox } from './transcode.js';

// A box without a checkpoint may be one that is just being made. One that cannot be used may be another version's.
const WAIT_MS = { withoutCheckpoint: 60e3, unusable: 24 * 3600e3 };
const MOST_PARKED = 4;

function belongsTo(box: string, path: string): boolean {
  return basename(attempt(() => peekCapture(path).header.blackBox) ?? '') === basename(box);
}

/** What the process wrote after its last checkpoint is in the box too. Two who do this at once write the same bytes. */
function complete(box: string, files: BoxFiles): void {
  const { path, size } = files.checkpoint;
  const [blocks, fd] = [blocksOfBox(files, true), openSync(path, 'r+')];
  try {
    if (fstatSync(fd).size < size) return;
    for (let done = 0; done < blocks.length;) done += writeSync(fd, blocks, done, blocks.length - done, size + done);
    ftruncateSync(fd, size + blocks.length);
  } finally {
    closeSync(fd);
  }
  const part = parsePartPath(path);
  const next = part && partsOf(part.whole).find((other) => parsePartPath(other)?.number === part.number + 1);
  if (next && belongsTo(box, next)) rmSync(next);
}

function remove(box: string): void {
  // The checkpoint goes first, since a reader trusts the rest for as long as that stands.
  rmSync(join(box, CHECKPOINT), { force: true });
  rmSync(box, { recursive: true, force: true });
}

/** Its recording may have been deleted, or only moved out of harm's way. */
function park(box: string): void {
  renameSync(box, parkedPathOf(box));
  const parked = readdirSync(dirname(box))
    .filter((name) => name.startsWith(PARKED_PREFIX))
    .map((name) => ({ path: join(dirname(box), name), status: lstatSync(join(dirname(box), name)) }))
    .filter(({ status }) => status.isDirectory() && status.uid === process.geteuid?.());
  for (const { path } of parked.sort((a, b) => b.status.mtimeMs - a.status.mtimeMs).slice(MOST_PARKED)) remove(path);
}

export function salvage(box: string): void {
  const files = readBoxFiles(box, false);
  if (files && !belongsTo(box, files.checkpoint.path)) {
    park(box);
    return;
  }
  const isMoved = files && attempt(() => (complete(box, files), true));
  const waitMs = existsSync(join(box, CHECKPOINT)) ? WAIT_MS.unusable : WAIT_MS.withoutCheckpoint;
  if (isMoved || Date.now() - lstatSync(box).mtimeMs > waitMs) remove(box);
}
