// Finds the files that can name a library's functions.
import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { getOrAdd } from '../base/collections.js';
import { demangle } from './demangle.js';
import { ElfFile } from './elf.js';
import type { Ownership, OwnershipFinder } from './owners/owner.js';
import { ownershipFinderOf } from './owners/owners.js';

export interface LibraryId {
  path: string;
  /** In hexadecimal, or empty. */
  buildId: string;
}

/** Whether a file may have changed since a program loaded it. */
export function isChangedSince(path: string, startedMs: number): boolean {
  try {
    return statSync(path).mtimeMs > startedMs;
  } catch {
    return true;
  }
}

/** Where a distribution's debug packages, debuginfod's client, and the user keep debug files. */
function debugPathsOf(buildId: string): string[] {
  if (!/^[\da-f]{4,}$/.test(buildId)) return [];
  const folders = [...(process.env.FRAMESCOPE_DEBUG_DIRS?.split(delimiter) ?? []), '/usr/lib/debug'];
  return [
    ...folders.map((folder) => join(folder, '.build-id', buildId.slice(0, 2), `${buildId.slice(2)}.debug`)),
    join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'debuginfod_client', buildId, 'debuginfo'),
  ];
}

export class Libraries {
  readonly #files = new Map<string, ElfFile[]>();
  readonly #owners = new Map<ElfFile, OwnershipFinder>();

  /**
   * The files of exactly this build. Without a build id, a file counts only if it has not changed since `startedMs`.
   */
  filesOf({ path, buildId }: LibraryId, startedMs: number): ElfFile[] {
    return getOrAdd(this.#files, `${buildId || startedMs} ${path}`, () => {
      const paths = buildId ? [...debugPathsOf(buildId), `${path}.debug`, path] : [path];
      return paths
        .flatMap((each) => ElfFile.open(each) ?? [])
        .filter((file) => file.buildId === buildId && (buildId !== '' || !isChangedSince(path, startedMs)));
    });
  }

  ownershipAt(library: LibraryId, startedMs: number, address: number): Ownership | undefined {
    // A debug file has neither code nor data.
    const file = this.filesOf(library, startedMs).find(({ path }) => path === library.path);
    return file && getOrAdd(this.#owners, file, () => ownershipFinderOf(file))(address);
  }

  /** `from` is where the function begins at the earliest. */
  nameAt(library: LibraryId, startedMs: number, address: number, from: number): string | undefined {
    for (const file of this.filesOf(library, startedMs)) {
      const symbol = file.symbolAt(address, from);
      if (symbol !== undefined) return demangle(symbol);
    }
    return undefined;
  }
}
