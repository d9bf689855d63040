// Finds what earlier starts of a program left under a rolling capture's name. native/sinks/earlier_starts.h deletes it.
import { closeSync, constants, openSync, readdirSync, readSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { groupBy } from '../../base/collections.js';
import { attempt } from '../../base/errors.js';
import { isAlive, type ProcessInstance } from '../../base/processes.js';
import { parsePartPath } from '../../protocol/file-names.js';
import { BLOCK_HEADER_BYTES, FIRST_BLOCK } from '../../protocol/format.js';
import type { EarlierStart } from '../addon/types.js';

const MOST_HEADER_BYTES = 1 << 22;
/** As `timestamp()` makes it, with what the preload or a second try adds. */
const TIMESTAMP = /(^|-)\d{8}T\d{6}\.\d{3}Z(-pid\d+|-\d+)?/g;

interface Header {
  process: { pid: number; startedAt: string; instance?: ProcessInstance; keptAs?: string };
  savedAtNs?: number;
}

function headerOf(path: string): Header {
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const read = (offset: number, length: number): Buffer => {
    const bytes = Buffer.alloc(length);
    return bytes.subarray(0, readSync(fd, bytes, 0, length, offset));
  };
  try {
    const length = Math.min(read(FIRST_BLOCK + 4, 4).readUInt32LE(), MOST_HEADER_BYTES);
    const [{ process, savedAtNs }] = JSON.parse(read(FIRST_BLOCK + BLOCK_HEADER_BYTES, length).toString()) as Header[];
    // The file may be damaged, and lack any of it.
    return { process: { ...process }, savedAtNs };
  } finally {
    closeSync(fd);
  }
}

const nameOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1).replaceAll(TIMESTAMP, '');

/**
 * A key that all starts of one capture share. Several programs may leave unnamed captures in one folder, so those are
 * told apart by their script.
 */
export const keptAs = (stem: string): string => nameOf(stem) || `script ${process.argv[1] ?? ''}`;

/** The earlier starts, oldest first. Parts that were copied, renamed or written by `record` are left out. */
export function findEarlierStarts(stem: string): EarlierStart[] {
  const folder = dirname(stem);
  const parts = (attempt(() => readdirSync(folder)) ?? []).flatMap((name) => {
    const part = parsePartPath(name);
    return part && nameOf(part.whole) === `${nameOf(stem)}.fscope` ? { ...part, path: join(folder, name) } : [];
  });
  const starts = [...groupBy(parts, ({ whole }) => whole).values()].flatMap((own) => {
    const paths = own.sort((a, b) => a.number - b.number).map(({ path }) => path);
    // The last part is empty if the program died as it began.
    const header = attempt(() => headerOf(paths[paths.length - 1])) ?? attempt(() => headerOf(paths[0]));
    if (header?.process.keptAs !== keptAs(stem) || header.savedAtNs !== undefined) return [];
    const alive = isAlive(header.process.pid, header.process.instance);
    return alive ? [] : { parts: paths, mayStillRun: alive === undefined, startedAt: header.process.startedAt };
  });
  return starts.sort((a, b) => Date.parse(a.startedAt) - Date.parse(b.startedAt));
}
