import { readFileSync } from 'node:fs';
import builds from 'node-gyp-build';
import { messageOf, systemCodeOf } from '../../base/errors.js';
import { packageRoot, requireLazily } from '../../base/package.js';
import type { Addon } from './types.js';

interface Loader {
  what: string;
  load(): unknown;
}

/** Another copy of this version lends its addon, so that the process has one capture and one of each NVTX domain. */
function rootOfLoadedCopy(): string | undefined {
  const versionAt = (root: string): unknown =>
    (JSON.parse(readFileSync(`${root}/package.json`, 'utf8')) as { version: unknown }).version;
  try {
    const maps = readFileSync('/proc/self/maps', 'utf8');
    if (!maps.includes('.node\n')) return undefined;
    const loaded = maps.matchAll(/ (\/.*)\/(?:build\/Release|prebuilds\/[^/]+)\/framescope[.\w]*\.node$/gm);
    return [...new Set(Array.from(loaded, ([, root]) => root))].find(
      (root) => root === packageRoot() || versionAt(root) === versionAt(packageRoot()),
    );
  } catch {
    return undefined;
  }
}

/** Loads an addon without require(), whose first use would take a millisecond more. */
function open(path: string): unknown {
  const module = { exports: {} };
  process.dlopen(module, path);
  return module.exports;
}

const RELEASE: Loader = {
  what: 'build/Release, then prebuilds/',
  load: () => open(builds.path(rootOfLoadedCopy() ?? packageRoot())),
};

const CMAKE: Loader = {
  what: 'the CMake build in out/',
  load: () =>
    (requireLazily('bindings') as (options: object) => unknown)({
      bindings: 'framescope',
      module_root: packageRoot(),
      try: ['Debug', 'Release'].map((config) => ['module_root', 'out', config, 'bindings']),
    }),
};

function cureOf(error: unknown): string {
  const permission = process.permission as NodeJS.ProcessPermission | undefined;
  if (systemCodeOf(error) === 'ERR_DLOPEN_DISABLED')
    return permission ? 'Run Node with --allow-addons' : 'Run Node without --no-addons';
  const cure =
    'Install python3, make and g++ 11 or later, then run `npm rebuild framescope`. In a bundle, mark framescope as external';
  return permission ? `Let --allow-fs-read cover framescope's folder. If it does: ${cure}` : cure;
}

function load(): { addon?: Addon; failure?: string } {
  if (process.platform !== 'linux')
    return { failure: `framescope measures only on Linux, and this is ${process.platform}` };
  // A debug or sanitizer build is many times slower, so it is loaded only on request.
  const choice = process.env.FRAMESCOPE_ADDON;
  if (choice === 'none') return { failure: 'FRAMESCOPE_ADDON is "none". Unset it' };
  const loader = choice === 'cmake' ? CMAKE : RELEASE;
  try {
    return { addon: loader.load() as Addon };
  } catch (error) {
    const cause = messageOf(error).trim().replaceAll(/\s+/g, ' ');
    return { failure: `the addon did not load. Tried ${loader.what}: ${cause}. ${cureOf(error)}` };
  }
}

const loaded = load();

/** Undefined where it cannot load. Everything then runs as usual, and nothing is measured. */
export const addon = loaded.addon;
export const loadFailure = loaded.failure ?? '';
