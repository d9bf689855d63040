// Moves a dead process's black box into its recording. It is a bundle of its own, loaded only when there is such a box.
import {
  closeSync,
  constants,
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
import { type CaptureFile, peekCapture } from '../capture-file.js';
import { type Box, isBlank, readBox } from './box.js';
import { continuationOf } from './continuation.js';

// A box that cannot be used is kept this long, since it may be another version's.
const UNUSABLE_WAIT_MS = 24 * 3600e3;
const MOST_PARKED = 4;

type OpenFile = CaptureFile & { fd: number };

/** The checkpoint's file and the parts after it, as far as they name this box. They are checked as they are held open. */
function openOwnFiles(path: string, boxName: string, opened: number[]): OpenFile[] {
  const part = parsePartPath(path);
  const all = part ? (attempt(() => partsOf(part.whole)) ?? []) : [path];
  return (all.includes(path) ? all.slice(all.indexOf(path)) : []).flatMap((each) => {
    const fd = attempt(() => openSync(each, constants.O_RDWR | constants.O_NONBLOCK));
    if (fd === undefined) return [];
    opened.push(fd);
    const file = attempt(() => peekCapture(each, fd));
    return file && basename(file.header.blackBox ?? '') === boxName ? { ...file, fd } : [];
  });
}

/** False if the recording is gone. It may have been deleted, or only moved out of harm's way. */
function complete(box: Box, boxName: string): boolean {
  const opened: number[] = [];
  try {
    const files = openOwnFiles(box.checkpoint.path, boxName, opened);
    if (files.length === 0) return false;
    const [continuation, { fd }] = [continuationOf(files, box, true), files[files.length - 1]];
    if (!continuation) return true;
    const { offset, blocks } = continuation;
    ftruncateSync(fd, offset);
    for (let done = 0; done < blocks.length;) done += writeSync(fd, blocks, done, blocks.length - done, offset + done);
    return true;
  } finally {
    for (const fd of opened) closeSync(fd);
  }
}

function removeOldParked(parent: string): void {
  const parked = readdirSync(parent)
    .filter((name) => name.startsWith(PARKED_PREFIX))
    .map((name) => ({ path: join(parent, name), status: lstatSync(join(parent, name)) }))
    .filter(({ status }) => status.uid === process.geteuid?.());
  for (const { path } of parked.sort((a, b) => b.status.mtimeMs - a.status.mtimeMs).slice(MOST_PARKED))
    rmSync(path, { recursive: true, force: true });
}

export function salvage(path: string): void {
  const box = readBox(path, false);
  if (!box) {
    const { mtimeMs, size } = lstatSync(path);
    // A new box has no size until it is locked.
    if ((size > 0 && isBlank(path)) || Date.now() - mtimeMs > UNUSABLE_WAIT_MS) rmSync(path, { recursive: true });
    return;
  }
  // If two processes salvage at once, only one of them can rename the box.
  const parked = parkedPathOf(path);
  renameSync(path, parked);
  const isMoved = attempt(() => complete(box, basename(path)));
  if (isMoved) rmSync(parked);
  else if (isMoved === undefined && Date.now() - lstatSync(parked).mtimeMs < UNUSABLE_WAIT_MS) renameSync(parked, path);
  else removeOldParked(dirname(path));
}
