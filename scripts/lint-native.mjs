// Checks all C++ with clang-format and clang-tidy. With --format, rewrites it instead.
import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { split } from 'shlex';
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

/**
 * Most of clang-tidy's time goes into the standard library's headers, so a folder's sources are checked as one file.
 * They are copied into it, because the analyzer and some checks look only at the file that they are given.
 * @param {string[]} paths
 * @returns {string[]} clang-tidy's arguments
 */
function joined(paths) {
  const commands = JSON.parse(readFileSync(join(root, 'out/lint/compile_commands.json'), 'utf8'));
  const { command } = commands.find(({ file }) => file === join(root, paths[0]));
  const flags = split(command).filter(
    (word, at, words) => at > 0 && ![word, words[at - 1]].some((each) => /^-[co]$/.test(each)),
  );
  const file = join(root, 'out/lint', `${dirname(paths[0]).replace('/', '-')}.cc`);
  writeFileSync(file, paths.map((path) => readFileSync(join(root, path), 'utf8')).join(''));
  return ['--checks=-readability-duplicate-include', file, '--', ...flags, '-iquote', dirname(paths[0])];
}

/**
 * @param {string[]} args
 * @returns {Promise<string>} its complaints
 */
function tidy(args) {
  return promisify(execFile)('clang-tidy', ['--quiet', ...args], { cwd: root, maxBuffer: Infinity }).then(
    () => '',
    (error) => error.stdout || error.message,
  );
}

const sources = process.argv.length > 2 ? process.argv.slice(2) : files.filter((path) => path.endsWith('.cc'));
// The other folders hold programs of their own, or two versions of one thing.
const groupOf = (/** @type {string} */ path) =>
  /^(native\/(?!nvtx)|test\/native\/(?!main))/.test(path) ? dirname(path) : path;
const waiting = [...new Set(sources.map(groupOf))].map((group) => sources.filter((path) => groupOf(path) === group));

/** @returns {Promise<void>} */
async function work() {
  for (let paths = waiting.shift(); paths; paths = waiting.shift()) {
    const complaints = await tidy(paths.length > 1 ? joined(paths) : ['-p', 'out/lint', paths[0]]);
    if (complaints === '') continue;
    console.error(complaints);
    if (paths.length > 1)
      console.error(`For the real file and line, run: npm run lint:native ${dirname(paths[0])}/FILE.cc`);
    process.exitCode = 1;
  }
}
await Promise.all(Array.from({ length: availableParallelism() }, work));
