import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));

/**
 * Runs a program in the project's root, and exits with it if it fails.
 * @param {string} program
 * @param {string[]} args
 * @param {import('node:child_process').SpawnSyncOptions} [options]
 * @returns {void}
 */
export function run(program, args, options = {}) {
  const { status, signal, error } = spawnSync(program, args, { cwd: root, stdio: 'inherit', ...options });
  if (status === 0) return;
  console.error(`${[program, ...args].join(' ')} failed: ${error?.message ?? signal ?? `status ${status}`}.`);
  process.exit(status ?? 1);
}

/**
 * @param {string} script relative to the project's root
 * @param {string[]} [args]
 * @param {import('node:child_process').SpawnSyncOptions} [options]
 * @returns {void}
 */
export function runNode(script, args = [], options = {}) {
  run(process.execPath, [join(root, script), ...args], options);
}

/** @returns {string | undefined} where this Node's own headers are, which saves node-gyp a download */
export function nodePrefix() {
  const prefix = join(process.execPath, '..', '..');
  return existsSync(join(prefix, 'include/node/node_api.h')) ? prefix : undefined;
}

/**
 * @param {string} folder the one that holds binding.gyp
 * @returns {void}
 */
export function buildAddon(folder) {
  const args = ['configure', 'build', `--directory=${folder}`, '--jobs=max', '--loglevel=error'];
  if (nodePrefix()) args.push(`--nodedir=${nodePrefix()}`);
  runNode('node_modules/node-gyp/bin/node-gyp.js', args, { stdio: ['ignore', 'ignore', 'inherit'] });
}
