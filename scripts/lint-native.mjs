// Checks all C++ with clang-format and clang-tidy. With --format, rewrites it instead.
import { execFile } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { root, run, runNode } from './run.mjs';

const files = ['native', 'test', 'bench'].flatMap((folder) =>
  readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' })
    .filter((path) => /\.(cc|h)$/.test(path) && !path.startsWith('build/'))
    .map((path) => join(folder, path)),
);

if (process.argv.includes('--format')) {
  run('clang-format', ['-i', ...files]);
  process.exit();
}

run('clang-format', ['--dry-run', '--Werror', ...files]);
runNode('node_modules/cmake-js/bin/cmake-js', ['configure', '--debug', '--out=out/lint', '--log-level=error'], {
  stdio: ['ignore', 'ignore', 'inherit'],
});

const named = process.argv.slice(2);
const waiting = named.length > 0 ? named : files.filter((path) => path.endsWith('.cc'));

/** @returns {Promise<void>} */
async function work() {
  for (let file = waiting.shift(); file; file = waiting.shift()) {
    try {
      await promisify(execFile)('clang-tidy', ['--quiet', '-p', 'out/lint', file], { cwd: root, maxBuffer: Infinity });
    } catch (error) {
      console.error(error.stdout || error.message);
      process.exitCode = 1;
    }
  }
}
await Promise.all(Array.from({ length: availableParallelism() }, work));
