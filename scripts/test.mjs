// Runs the tests of behaviour. Those that need the machine alone mostly wait, so the untimed ones run beside them,
// in the kernel's idle class. That takes a second vitest, because one runs its groups in turn.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import buildTestTools from '../test/support/global-setup.js';
import { root, runNode } from './run.mjs';

/**
 * @param {string[]} prefix the words that run it
 * @param {string[]} projects
 * @param {'inherit' | 'pipe'} stdout
 * @returns {Promise<{ status: number | null, output: string }>}
 */
async function vitest(prefix, projects, stdout) {
  const [program, ...args] = [...prefix, process.execPath, join(root, 'node_modules/vitest/vitest.mjs'), 'run'];
  const child = spawn(program, [...args, ...projects.map((name) => `--project=${name}`)], {
    cwd: root,
    stdio: ['ignore', stdout, 'inherit'],
  });
  const [[status], output] = await Promise.all([once(child, 'close'), child.stdout ? text(child.stdout) : '']);
  return { status, output };
}

/** @returns {Promise<boolean>} */
async function runAll() {
  // Otherwise both would build them at once.
  buildTestTools();
  const [timed, untimed] = await Promise.all([
    vitest([], ['alone', 'together'], 'inherit'),
    vitest(['chrt', '--idle', '0'], ['untimed'], 'pipe'),
  ]);
  const hasPassed = timed.status === 0 && untimed.status === 0;
  console.log(`${untimed.output}The tests ${hasPassed ? 'passed' : 'FAILED'}, in ${Math.round(process.uptime())} s.`);
  return hasPassed;
}

// With a file's name or a flag, it is plain vitest.
const chosen = process.argv.slice(2);
if (chosen.length > 0) runNode('node_modules/vitest/vitest.mjs', ['run', '--project=!platforms', ...chosen]);
else process.exitCode = (await runAll()) ? 0 : 1;
