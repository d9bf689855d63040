// Gives a command the preload, and through the environment every Node program that it starts.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { basename, delimiter, join, resolve } from 'node:path';
import { quote } from 'shlex';
import { checkName, invalid } from '../../base/checks.js';
import { attempt } from '../../base/errors.js';
import { packageRoot } from '../../base/package.js';
import { SHIM_FOLDER, type WrapTarget } from '../../protocol/record-request.js';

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

/** A script that sets NODE_OPTIONS drops ours, and so does `node-options` in .npmrc. This `node` puts it back. */
function writeShim(folder: string, option: string): string {
  const shims = join(folder, SHIM_FOLDER);
  const script = `#!/bin/sh
case $NODE_OPTIONS in *${quote(option)}*) ;; *) export NODE_OPTIONS=${quote(option)}"\${NODE_OPTIONS:+ $NODE_OPTIONS}" ;; esac
exec "$(PATH=\${PATH##*/${SHIM_FOLDER}:} command -v node)" "$@"
`;
  mkdirSync(shims);
  writeFileSync(join(shims, 'node'), script, { mode: 0o755 });
  return shims;
}

export async function withPreload<T>(program: string, launch: (env: NodeJS.ProcessEnv) => Promise<T>): Promise<T> {
  const option = `--require "${join(packageRoot(), 'dist/auto.cjs').replaceAll(/["\\]/g, '\\$&')}"`;
  const { NODE_OPTIONS, PATH } = process.env;
  const env = { NODE_OPTIONS: NODE_OPTIONS ? `${option} ${NODE_OPTIONS}` : option };
  const needsShim = basename(program) !== 'node' && PATH !== undefined;
  const folder = needsShim ? attempt(() => mkdtempSync(join(tmpdir(), 'framescope-'))) : undefined;
  if (folder === undefined) return launch(env);
  try {
    return await launch({ ...env, PATH: writeShim(folder, option) + delimiter + (PATH ?? '') });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
