// Runs one trial: the program and its twin by themselves, and then the program under framescope.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { root } from '../scripts/run.mjs';
import { trialCores } from './cores.mjs';
import { judge, SCREEN } from './judge.mjs';

/** @typedef {import('./trial.mjs').Trial} Trial */
/** @typedef {(import('./judge.mjs').Judgement | { verdict: 'not run', why: string }) & { truth?: string }} Outcome */

// A cure that gains less than a fifth would be lost in the noise of one run.
const LEAST_GAIN = 1.2;
const MOST_MS = 120_000;
const FIGURE = /^([a-z ]+): (\d+)( \w+)?\n/gm;
const TOOLS =
  process.env.FRAMESCOPE_TOOLS ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'framescope');

/** The trial cannot show anything on this machine. */
class NotRun extends Error {}

/** @type {(version?: number) => string} */
function nodeFrom(version = 0) {
  if (Number.parseInt(process.versions.node) >= version) return process.execPath;
  const installed = join(TOOLS, `node${version}/bin/node`);
  if (!existsSync(installed)) throw new NotRun(`it needs Node ${version}, which \`source .ci/tools.sh\` installs`);
  return installed;
}

/**
 * @param {string[]} command
 * @param {Record<string, string>} env
 * @param {string} cwd
 * @returns {{ stdout: string, failure?: string }}
 */
function execute(command, env, cwd) {
  const { status, signal, error, stdout, stderr } = spawnSync('taskset', ['-c', trialCores().join(), ...command], {
    cwd,
    env: { ...process.env, COLUMNS: String(SCREEN.columns), NO_COLOR: '1', ...env },
    encoding: 'utf8',
    timeout: MOST_MS,
  });
  if (status === 0) return { stdout };
  const lines = (stderr ?? '').split('\n').filter((line) => line && !line.includes('recording into'));
  const complaint = lines.find((line) => /error/i.test(line)) ?? lines[0];
  return { stdout: stdout ?? '', failure: error?.message ?? signal ?? complaint ?? `status ${status}` };
}

/**
 * Runs a program without framescope.
 * @param {Trial} trial
 * @param {string} cwd
 * @returns {Map<string, { value: number, unit: string }>} its time, its memory, and the figures that it prints
 */
function measure({ node, nodeFlags, program, args, env }, cwd) {
  const preload = ['--require', join(root, 'trials/peak-memory.cjs')];
  const start = performance.now();
  const { stdout, failure } = execute([nodeFrom(node), ...preload, ...nodeFlags, program, ...args], env, cwd);
  const time = `time: ${Math.round(performance.now() - start)} ms\n`;
  if (failure) throw new NotRun(`it fails by itself: ${failure}`);
  const figures = [...(stdout + time).matchAll(FIGURE)];
  return new Map(figures.map(([, name, value, unit = '']) => [name, { value: Number(value), unit }]));
}

/**
 * @param {Trial} trial
 * @param {string} cwd
 * @returns {{ truth: string, gain?: number }} what the cure gained, and as a factor if it follows the advice
 */
function establishTruth(trial, cwd) {
  const figures = measure(trial, cwd);
  if (!trial.twin) return { truth: 'healthy' };
  const { args = trial.args, env, lowers, follows } = trial.twin;
  // One run is too rough to hold a promised gain against, so then the best of three counts.
  const bestOf = (/** @type {Trial} */ side, /** @type {typeof figures} */ first) =>
    [first, ...(follows ? [measure(side, cwd), measure(side, cwd)] : [])]
      .map((each) => each.get(lowers))
      .reduce((best, each) => (each?.value < best?.value ? each : best));
  const twin = { ...trial, args, env: { ...trial.env, ...env } };
  const [before, after] = [bestOf(trial, figures), bestOf(twin, measure(twin, cwd))];
  if (!before || !after) throw new NotRun(`it prints no figure "${lowers}"`);
  const gain = `${lowers} ${before.value} → ${after.value}${after.unit}`;
  if (before.value <= LEAST_GAIN * after.value) throw new NotRun(`its twin is not clearly better here: ${gain}`);
  return { truth: gain, gain: follows ? before.value / after.value : undefined };
}

/**
 * @param {Trial} trial
 * @param {string} cwd
 * @param {string} recording
 * @returns {{ stdout: string, failure?: string }}
 */
function diagnose({ node, nodeFlags, program, args, env, wrap, flags, reportFlags }, cwd, recording) {
  const framescope = [process.execPath, join(root, 'dist/cli.js')];
  const wraps = wrap.flatMap((name) => ['--wrap', `${program}#${name}`]);
  const command = [nodeFrom(node), ...nodeFlags, program, ...args];
  const run = execute([...framescope, 'run', '-o', recording, ...wraps, ...flags, '--', ...command], env, cwd);
  if (run.failure || !reportFlags) return run;
  return execute([...framescope, 'report', recording, ...flags, ...reportFlags], {}, cwd);
}

/**
 * @param {Trial} trial
 * @param {string} inputs the folder in which the program runs
 * @param {string} results the folder for its recording and its screen, which is emptied first
 * @returns {Outcome}
 */
export function perform(trial, inputs, results) {
  rmSync(results, { recursive: true, force: true });
  mkdirSync(results, { recursive: true });
  try {
    const { truth, gain } = establishTruth(trial, inputs);
    const { stdout, failure } = diagnose(trial, inputs, join(results, 'recording'));
    const screen = stdout.replaceAll(FIGURE, '');
    writeFileSync(join(results, 'screen.txt'), screen);
    // The program runs by itself, so this failure is framescope's.
    if (failure) return { truth, verdict: trial.healthy ? 'false' : 'silent', why: `fails: ${failure}` };
    return { truth, ...judge(screen, trial, gain) };
  } catch (error) {
    if (error instanceof NotRun) return { verdict: 'not run', why: error.message };
    throw error;
  }
}
