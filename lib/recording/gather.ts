// From paths to captures: the parts of a rolling one belong together, and a black box may hold its end.
import { closeSync, fstatSync, openSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { groupBy } from '../base/collections.js';
import { attempt, systemCodeOf } from '../base/errors.js';
import { isAlive } from '../base/processes.js';
import type { Warning } from '../base/warnings.js';
import { BOX_PREFIX, parkedPathOf } from '../protocol/black-box.js';
import { encodeFileStart } from '../protocol/encode-blocks.js';
import { parsePartPath } from '../protocol/file-names.js';
import { type BoxFiles, readBoxFiles } from './black-box/files.js';
import { blocksOfBox } from './black-box/transcode.js';
import { type Capture, type CaptureFile, captureOf, peekCapture } from './capture-file.js';

// A capture that runs writes every 100 ms.
const FRESH_MS = 2000;
const TRIES = 4;

/** A function is asked again, since a rolling capture may begin a part while the others are being opened. */
export type Paths = string[] | (() => string[]);

export interface Gathered {
  captures: Capture[];
  warnings: Warning[];
  close: () => void;
}

const numberOf = ({ header }: CaptureFile): number => header.part?.number ?? 0;
const sizeNow = ({ path, fd }: CaptureFile): number => (fd === undefined ? statSync(path) : fstatSync(fd)).size;

/** A header holds the start to the nanosecond, so it tells one capture from all others. */
const identityOf = ({ header }: CaptureFile): string => JSON.stringify([header.monotonicStartNs, header.process]);

/** A container's volume may have another path outside it, so the box is looked for beside the recording too. */
function readBoxOf({ path, header: { blackBox } }: CaptureFile, isRunning: boolean): BoxFiles | undefined {
  if (blackBox === undefined || !basename(blackBox).startsWith(BOX_PREFIX)) return undefined;
  for (const folder of [blackBox, parkedPathOf(blackBox), join(dirname(path), basename(blackBox))]) {
    for (let tried = 0; tried < TRIES && attempt(() => statSync(folder, { throwIfNoEntry: false })); tried++) {
      const files = readBoxFiles(folder, isRunning);
      if (files) return files;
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
  const { path, size } = box.checkpoint;
  const index = parts.findIndex((part) => numberOf(part) === (last.header.part ? parsePartPath(path)?.number : 0));
  const blocks = index >= 0 && sizeNow(parts[index]) >= size && attempt(() => blocksOfBox(box, alive === false));
  if (!blocks) return captureOf(parts, alive !== false && isFresh);
  const bytes = Buffer.concat([encodeFileStart(), blocks]);
  const written = { ...parts[index], size };
  return captureOf([...parts.slice(0, index), written, { ...written, bytes, size: bytes.length }], alive ?? isFresh);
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

/** Two alarms may have saved the same calls. The larger file is kept. */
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
  readonly #empty = new Map<string, unknown>();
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
    const unseen = paths.filter((path) => !this.#seen.has(path));
    for (const path of unseen) {
      this.#seen.add(path);
      try {
        this.#files.push(this.#peek(path));
      } catch (error) {
        // A child that was killed as it started should not make the other processes unreadable.
        const isGone = parsePartPath(path) !== undefined && systemCodeOf(error) === 'ENOENT';
        if (!isGone && systemCodeOf(error) !== 'recording-empty') throw error;
        this.#empty.set(path, error);
      }
    }
    return unseen.length > 0;
  }

  finish(): Gathered {
    if (this.#files.length === 0) throw [...this.#empty.values()].at(-1);
    // A part is empty for a moment when it begins.
    const warnings = [...this.#empty.keys()]
      .filter((path) => !parsePartPath(path))
      .map((path): Warning => ({ code: 'truncated', message: `${path} holds nothing, and was left out.` }));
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
