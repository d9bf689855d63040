// From paths to captures: the parts of a rolling one belong together, and a black box may hold its end.
import { closeSync, fstatSync, openSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { groupBy } from '../base/collections.js';
import { attempt, FramescopeError, messageOf, systemCodeOf } from '../base/errors.js';
import { isAlive } from '../base/processes.js';
import type { Warning } from '../base/warnings.js';
import { BOX_PREFIX, parkedPathOf } from '../protocol/black-box.js';
import { encodeFileStart } from '../protocol/encode-blocks.js';
import { parsePartPath } from '../protocol/file-names.js';
import { type Box, readBox } from './black-box/box.js';
import { continuationOf } from './black-box/continuation.js';
import { type Capture, type CaptureFile, captureOf, numberOf, peekCapture } from './capture-file.js';

// A capture that runs writes every 100 ms.
const FRESH_MS = 2000;
const TRIES = 4;
// A part is empty for a moment when it begins, and may be deleted at any time.
const HOLDS_NOTHING = ['recording-empty', 'ENOENT'];
const SPOILT = ['recording-damaged', 'recording-foreign', 'recording-too-new', 'EACCES', 'EIO'];

/** Paths given as a function are listed again, since a rolling capture may begin a part while others are opened. */
export type Paths = string[] | (() => string[]);

export interface Gathered {
  captures: Capture[];
  warnings: Warning[];
  close: () => void;
}

const sizeNow = ({ path, fd }: CaptureFile): number => (fd === undefined ? statSync(path) : fstatSync(fd)).size;

/** A header holds the start to the nanosecond, so it tells one capture from all others. */
const identityOf = ({ header }: CaptureFile): string => JSON.stringify([header.monotonicStartNs, header.process]);

/** A container's volume may have another path outside it, so the box is looked for beside the recording too. */
function readBoxOf({ path, header: { blackBox } }: CaptureFile, isRunning: boolean): Box | undefined {
  if (blackBox === undefined || !basename(blackBox).startsWith(BOX_PREFIX)) return undefined;
  for (const place of [blackBox, join(dirname(path), basename(blackBox))].flatMap((each) => [
    each,
    parkedPathOf(each),
  ])) {
    for (let tried = 0; tried < TRIES && attempt(() => statSync(place, { throwIfNoEntry: false })); tried++) {
      const box = readBox(place, isRunning);
      if (box) return box;
    }
  }
  return undefined;
}

function withBlackBox(opened: CaptureFile[]): Capture {
  // A part may have been finished since it was opened, and the next one begun.
  const parts = opened.map((part) => (part.fd === undefined ? part : { ...part, size: sizeNow(part) }));
  const last = parts[parts.length - 1];
  const alive = isAlive(last.header.process.pid, last.header.process.instance);
  const isFresh = Date.now() - (attempt(() => statSync(last.path).mtimeMs) ?? 0) < FRESH_MS;
  const box = readBoxOf(last, alive ?? isFresh);
  // The box may have been moved into the file since that was opened.
  if (!box) return captureOf(parts.with(-1, { ...last, size: sizeNow(last) }), alive !== false && isFresh);
  // What was written before the box was read is either before its checkpoint, or in the box too.
  const { part, size } = box.checkpoint;
  const reaching = parts.map((each) =>
    numberOf(each) === part && each.size < size && sizeNow(each) >= size ? { ...each, size } : each,
  );
  const continuation = attempt(() => continuationOf(reaching, box, alive === false));
  if (!continuation) return captureOf(parts, alive !== false && isFresh);
  const bytes = Buffer.concat([encodeFileStart(), continuation.blocks]);
  const written = { ...last, size: continuation.offset };
  return captureOf([...parts.with(-1, written), { ...written, bytes, size: bytes.length }], alive ?? isFresh);
}

function leaveOut(
  { path }: CaptureFile,
  kept: CaptureFile,
  warnings: Warning[],
  relation = 'the same capture as',
): void {
  warnings.push({ code: 'duplicate', message: `${path} is ${relation} ${kept.path}, and was left out.` });
}

/** Of several copies the longest is kept, since one that was taken while the program ran is shorter. */
function withoutCopies(files: CaptureFile[], warnings: Warning[]): CaptureFile[] {
  return [...groupBy(files, ({ header }) => JSON.stringify(header)).values()].map((same) => {
    const [kept, ...copies] = same.toSorted((a, b) => b.size - a.size);
    for (const copy of copies) leaveOut(copy, kept, warnings);
    return kept;
  });
}

/** Two calls of `saveRecent` may have saved the same stretch. The larger file is kept. */
function withoutOverlaps(saved: CaptureFile[], warnings: Warning[]): CaptureFile[] {
  const beginsBeforeEndOf = ({ header }: CaptureFile, other: CaptureFile): boolean =>
    (header.part?.fromNs ?? 0) < (other.header.savedAtNs ?? 0);
  const kept: CaptureFile[] = [];
  for (const file of saved.toSorted((a, b) => b.size - a.size)) {
    const other = kept.find((each) => beginsBeforeEndOf(file, each) && beginsBeforeEndOf(each, file));
    if (other) leaveOut(file, other, warnings, 'in part the same stretch as');
    else kept.push(file);
  }
  return kept;
}

function toCaptures(files: CaptureFile[], warnings: Warning[]): Capture[] {
  return [...groupBy(withoutCopies(files, warnings), identityOf).values()].flatMap((related) => {
    const parts = related.filter(({ header }) => !header.savedAtNs).sort((a, b) => numberOf(a) - numberOf(b));
    const saved = related.filter(({ header }) => header.savedAtNs);
    if (parts.length === 0) return withoutOverlaps(saved, warnings).map((file) => captureOf([file]));
    for (const file of saved) leaveOut(file, parts[0], warnings, 'a stretch of the rolling capture in');
    return withBlackBox(parts);
  });
}

class Gathering {
  readonly #files: CaptureFile[] = [];
  /** With the error that each gave. */
  readonly #unread = new Map<string, unknown>();
  readonly #seen = new Set<string>();
  #held: number[] = [];

  /** The parts of a capture that may still run are held open, so that it cannot delete them under us. */
  #peek(path: string): CaptureFile {
    if (!parsePartPath(path)) return peekCapture(path);
    const fd = openSync(path, 'r');
    this.#held.push(fd);
    const file = peekCapture(path, fd);
    if (isAlive(file.header.process.pid, file.header.process.instance) !== false) return file;
    closeSync(this.#held.pop() as number);
    return { ...file, fd: undefined };
  }

  /** Returns whether any was new. */
  add(paths: string[]): boolean {
    const known = this.#files.length;
    for (const path of paths.filter((each) => !this.#seen.has(each))) {
      try {
        this.#files.push(this.#peek(path));
        this.#seen.add(path);
        this.#unread.delete(path);
      } catch (error) {
        // Neither a child that was killed as it started, nor one bad part, should make the rest unreadable.
        const code = systemCodeOf(error) ?? '';
        if (!(parsePartPath(path) ? [...HOLDS_NOTHING, ...SPOILT] : ['recording-empty']).includes(code)) throw error;
        this.#unread.set(path, error);
      }
    }
    return this.#files.length > known;
  }

  finish(): Gathered {
    if (this.#files.length === 0) throw [...this.#unread.values()].at(-1);
    const warnings = [...this.#unread].flatMap(([path, error]): Warning[] => {
      if (!parsePartPath(path)) return [{ code: 'truncated', message: `${path} holds nothing, and was left out.` }];
      if (HOLDS_NOTHING.includes(systemCodeOf(error) ?? '')) return [];
      const cause =
        error instanceof FramescopeError ? 'is damaged at its start' : `cannot be read (${messageOf(error)})`;
      return [{ code: 'truncated', message: `${path} ${cause}, and was left out.` }];
    });
    return { captures: toCaptures(this.#files, warnings), warnings, close: this.close };
  }

  readonly close = (): void => {
    for (const fd of this.#held) closeSync(fd);
    this.#held = [];
  };
}

export function gatherCaptures(paths: Paths): Gathered {
  const list = typeof paths === 'function' ? paths : () => paths;
  const gathering = new Gathering();
  try {
    gathering.add(list());
    for (let tried = 1; ; tried++) {
      const gathered = gathering.finish();
      if (tried === TRIES || !gathering.add(list())) return gathered;
    }
  } catch (error) {
    gathering.close();
    throw error;
  }
}
