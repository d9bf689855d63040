// Gives a command the preload, and through the environment every Node program that it starts.
import { chmodSync, mkdirSync, mkdtempSync, realpathSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { basename, delimiter, dirname, join, resolve } from 'node:path';
import { quote } from 'shlex';
import { checkName, invalid } from '../../base/checks.js';
import { attempt } from '../../base/errors.js';
import { packageRoot } from '../../base/package.js';
import { optionFor, type PreloadPaths, underPermissions, withPreloadFirst } from '../../protocol/node-options.js';
import { SHIM_FOLDER, type WrapTarget } from '../../protocol/record-request.js';
import { readableByAll } from './stand-in.js';
import { warn } from './warn.js';

/** A file is found from here, as `require` would. Anything else is taken for a package. */
function moduleOf(name: string): string {
  const isPath = /^\.{0,2}\//.test(name) || attempt(() => statSync(name).isFile());
  if (!isPath) return name;
  const path = resolve(name);
  return attempt(() => realpathSync(createRequire(import.meta.url).resolve(path))) ?? path;
}

export function toWrapTarget(text: string): WrapTarget {
  const [, module = '', path = ''] = /^(.+)#([\p{ID_Continue}$]+(?:\.[\p{ID_Continue}$]+)*)$/su.exec(text) ?? [];
  if (!module)
    throw invalid(
      `--wrap takes MODULE#PATH, such as './filter.js#denoise' or 'onnxruntime-node#InferenceSession.prototype.run', not ${quote(text)}.`,
    );
  checkName(path, 'The PATH of --wrap');
  return { text, module: moduleOf(module), path: path.split('.') };
}

export function preloadPaths(): PreloadPaths {
  const real = join(packageRoot(), 'dist/auto.cjs');
  return { real, named: readableByAll(real) };
}

/**
 * A script that sets NODE_OPTIONS drops ours, and so does `node-options` in .npmrc. This `node` puts it back, and
 * takes it out where the permission model would refuse it.
 */
function writeShim(folder: string, { real, named }: PreloadPaths): string {
  const [shims, option] = [join(folder, SHIM_FOLDER), quote(optionFor(named))];
  const permitted = [process.execPath, join(dirname(real), 'permitted-options.cjs'), real, named].map(quote).join(' ');
  const script = `#!/bin/sh
case $NODE_OPTIONS in *${option}*) ;; *) export NODE_OPTIONS=${option}"\${NODE_OPTIONS:+ $NODE_OPTIONS}" ;; esac
case "$NODE_OPTIONS $*" in *-permission*)
  permitted=$(unset NODE_CHANNEL_FD NODE_UNIQUE_ID; NODE_OPTIONS= ${permitted} "$NODE_OPTIONS" "$@") && NODE_OPTIONS=$permitted ;;
esac
exec "$(PATH=\${PATH##*/${SHIM_FOLDER}:} command -v node)" "$@"
`;
  mkdirSync(shims);
  writeFileSync(join(shims, 'node'), script, { mode: 0o755 });
  // The command may go on as another user, who would find this `node` and could not run it.
  for (const path of [folder, shims, join(shims, 'node')]) chmodSync(path, 0o755);
  return shims;
}

function nodeOptionsFor(command: readonly string[], preload: PreloadPaths): string {
  const options = withPreloadFirst(process.env.NODE_OPTIONS ?? '', preload.named);
  const permitted = underPermissions({ command, options, cwd: process.cwd() }, preload);
  if (permitted?.refusal) warn('not-recorded', permitted.refusal);
  return permitted?.options ?? options;
}

export async function withPreload<T>(
  command: readonly string[],
  preload: PreloadPaths,
  launch: (env: NodeJS.ProcessEnv) => Promise<T>,
): Promise<T> {
  const { PATH } = process.env;
  const needsShim = basename(command[0]) !== 'node' && PATH !== undefined;
  const folder = needsShim ? attempt(() => mkdtempSync(join(tmpdir(), 'framescope-'))) : undefined;
  try {
    // On a full disk, the command runs without the shim.
    const shims = folder && attempt(() => writeShim(folder, preload));
    // The shim sees a Node's flags as the shell has expanded them, but it sees no Node that is named by its path.
    const isLeftToShim = shims && !command.some((word) => /\/node(?![\w/-])/.test(word));
    const NODE_OPTIONS = nodeOptionsFor(isLeftToShim ? [] : command, preload);
    return await launch({ NODE_OPTIONS, ...(shims && { PATH: shims + delimiter + (PATH ?? '') }) });
  } finally {
    if (folder !== undefined) rmSync(folder, { recursive: true, force: true });
  }
}
