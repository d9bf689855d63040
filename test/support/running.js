// For tests of programs that are still running.
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { needNamespaces } from './tools.js';

/** Resolves once the program has printed something. It is killed when the test ends. */
export async function startReady(project, command, env) {
  const { child, result } = project.start(command, env);
  const kill = () => (child.kill('SIGKILL'), result);
  onTestFinished(kill);
  const early = await Promise.race([once(child.stdout, 'data').then(() => undefined), result]);
  if (early) throw new Error(`It ended before it was ready: ${early.stderr}`);
  return { child, result, kill };
}

/** Asks until the answer passes, and returns that answer. */
export async function eventually(ask, passes, mostMs = 60_000) {
  for (const endMs = Date.now() + mostMs; ; await delay(50)) {
    const answer = await ask();
    if (passes(answer)) return answer;
    if (Date.now() > endMs) throw new Error(`It never passed. The last was ${JSON.stringify(answer, null, 1)}`);
  }
}

/** A place for black boxes that no other test's program looks at. */
export function ownBoxes() {
  const folder = mkdtempSync('/dev/shm/framescope-test-');
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return { folder, env: { FRAMESCOPE_BLACK_BOX: folder }, list: () => readdirSync(folder) };
}

/** The words that run a command with a small file system of its own at this folder. It goes when the command does. */
export function withSmallDisk(project, skip, folder, size) {
  project.write(`${folder}/.keep`, '');
  return needNamespaces(project, skip, [
    'unshare',
    '--map-root-user',
    '--mount',
    'sh',
    '-c',
    `mount -t tmpfs -o size=${size} none ${folder} && exec "$@"`,
    'sh',
  ]);
}

export const upTo = (count, first = 0) => Array.from({ length: count }, (_, index) => first + index);
