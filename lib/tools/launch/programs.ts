// Finds the outside programs that framescope drives, and asks them things.
import { spawnSync } from 'node:child_process';
import { accessSync, constants, mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { FramescopeError } from '../../base/errors.js';
import { readSetting } from '../../base/files.js';

export const TOOLS = ['perf', 'nsys', 'ncu', 'fapp'] as const;
export type Tool = (typeof TOOLS)[number];

const HOW_TO_INSTALL: Record<Tool, string> = {
  perf: 'Install it: `apt install linux-perf` on Debian, `apt install linux-tools-$(uname -r)` on Ubuntu, or `dnf install perf`',
  nsys: 'Install Nsight Systems (it comes with the CUDA toolkit and the HPC SDK), and put its bin folder on PATH',
  ncu: 'Install Nsight Compute (it comes with the CUDA toolkit and the HPC SDK), and put its folder on PATH',
  fapp: "It comes with Fujitsu's compilers on A64FX machines. Load their module",
};

const ASK_TIMEOUT_MS = 600_000;

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

export function isOnPath(program: string, path = process.env.PATH ?? ''): boolean {
  return program.includes('/')
    ? isProgram(program)
    : path.split(delimiter).some((folder) => isProgram(join(folder, program)));
}

/** The cause and the cure, if the tool is not installed. */
export function whyMissing(tool: Tool): string | undefined {
  return isOnPath(tool) ? undefined : `${tool} is not on PATH. ${HOW_TO_INSTALL[tool]}`;
}

export interface Answer {
  ok: boolean;
  /** Its stdout and stderr. */
  text: string;
}

/** Runs a short command to its end. */
export function ask([program, ...args]: readonly string[], cwd?: string): Answer {
  const { status, stdout, stderr, error } = spawnSync(program, args, {
    cwd,
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'pipe'],
    timeout: ASK_TIMEOUT_MS,
  });
  return { ok: status === 0, text: error ? error.message : `${stdout}\n${stderr}`.trim() };
}

/** For a trial that leaves files. */
export function askInScratch(command: readonly string[]): Answer {
  const folder = mkdtempSync(join(tmpdir(), 'framescope-'));
  try {
    return ask(command, folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

export function versionOf(tool: Tool): string | undefined {
  return /version:? (\d[\w.-]*)/i.exec(ask([tool, '--version']).text)?.[1];
}

/** The start of what a tool printed, on one line. */
export function gist(text: string): string {
  const words = text.replaceAll(/\s+/g, ' ').trim();
  return (words.length > 240 ? `${words.slice(0, 240)}…` : words).replace(/\.$/, '');
}

export function paranoidLevel(): number | undefined {
  const setting = readSetting('/proc/sys/kernel/perf_event_paranoid');
  return setting === undefined ? undefined : Number(setting);
}

export function askOrFail(command: readonly string[]): string {
  const { ok, text } = ask(command);
  if (!ok) throw new FramescopeError('tool-failed', `${command.slice(0, 2).join(' ')} failed: ${gist(text)}.`);
  return text;
}

export async function inScratch<T>(use: (folder: string) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), 'framescope-'));
  try {
    return await use(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Throws a trial's failure. */
export function requireTool(failure: string | undefined): void {
  if (failure) throw new FramescopeError('tool-unavailable', `${failure}.`);
}

/** A profiler would say this less clearly, and only after it has started. */
export function requireProgram(program: string): void {
  if (!isOnPath(program))
    throw new FramescopeError(
      'command-failed',
      `Cannot run ${program}: it was not found. Give the program and its arguments as separate words after --.`,
    );
}
