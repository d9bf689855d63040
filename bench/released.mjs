// The first release, built from this repository's history. It is the peer for reading and for a file's size.
import { existsSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { root, run } from '../scripts/run.mjs';

export const RELEASED = '5f07d24';

/** @returns {string} its folder. It is built once, with this checkout's packages. */
export function buildReleased() {
  const folder = join(root, 'out', RELEASED);
  if (existsSync(join(folder, 'dist/types-cjs'))) return folder;
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  run('git', ['archive', '--output', join(folder, 'source.tar'), RELEASED]);
  run('tar', ['xf', 'source.tar'], { cwd: folder });
  symlinkSync(join(root, 'node_modules'), join(folder, 'node_modules'));
  // Its own setup script would install packages, into ours.
  const build = `import { buildAddon } from './scripts/run.mjs'; buildAddon('.'); await import('./scripts/build-js.mjs');`;
  run(process.execPath, ['--input-type=module', '--eval', build], { cwd: folder });
  return folder;
}
