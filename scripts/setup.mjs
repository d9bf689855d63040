// Takes a checkout from any state to installed and built, redoing only what is out of date.
import { existsSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { buildAddon, root, run, runNode } from './run.mjs';

/**
 * @param {string} path a file or a folder
 * @returns {number}
 */
function lastChange(path) {
  const stats = statSync(join(root, path));
  const inside = stats.isDirectory() ? readdirSync(join(root, path)).map((name) => lastChange(join(path, name))) : [];
  return Math.max(stats.mtimeMs, ...inside);
}

/**
 * @param {string} product
 * @param {string[]} sources
 * @returns {boolean}
 */
function isStale(product, sources) {
  return !existsSync(join(root, product)) || sources.some((source) => lastChange(source) > lastChange(product));
}

// Without scripts: ours are run below, and node-av's only downloads a program that we do not use.
for (const folder of ['.', ...['examples', 'trials'].filter((name) => process.argv.includes(`--${name}`))]) {
  if (isStale(join(folder, 'node_modules/.package-lock.json'), [join(folder, 'package-lock.json')])) {
    // The trials' lock has @napi-rs/webcodecs for x64 only. `npm ci` refuses that, and `npm install` follows it and adds the rest.
    const install = folder === 'trials' ? ['install', '--no-save'] : ['ci'];
    run('npm', [...install, '--ignore-scripts', '--include=dev', '--loglevel=error'], { cwd: join(root, folder) });
  }
}

// The examples import the package by its name, as any program would.
const link = join(root, 'examples/node_modules/framescope');
if (process.argv.includes('--examples') && !existsSync(link)) symlinkSync(join('..', '..'), link, 'dir');

if (process.argv.includes('--packages-only')) process.exit();

const addon = 'build/Release/framescope.node';
if (process.platform === 'linux' && isStale(addon, ['native', 'binding.gyp'])) {
  console.error('Building the addon…');
  buildAddon('.');
}

if (isStale('dist/types-cjs/package.json', ['lib', 'scripts'])) runNode('scripts/build-js.mjs');
