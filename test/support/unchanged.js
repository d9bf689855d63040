// Programs that have never heard of framescope, in a folder that has only their libraries.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { CLI, withoutLimit } from './project.js';
import { builtTool, needProgram, root } from './tools.js';

const HELPERS = `
Promise.withResolvers ??= () => { const parts = {}; parts.promise = new Promise((resolve, reject) => Object.assign(parts, { resolve, reject })); return parts; };
const fs = process.getBuiltinModule('fs');
const hash = process.getBuiltinModule('crypto').createHash('sha256');
const print = (value) => fs.writeSync(1, JSON.stringify(value) + '\\n');
const spin = (ms) => { for (const end = performance.now() + ms; performance.now() < end; ); };
const { once } = process.getBuiltinModule('events');
const delay = process.getBuiltinModule('timers/promises').setTimeout;
`;

export const LOADERS = ['import', 'require'];

export function linkLibraries(project, ...names) {
  rmSync(project.path('node_modules/framescope'), { force: true });
  for (const name of names) {
    const from = ['examples', '.'].map((folder) => join(root, folder, 'node_modules', name)).find(existsSync);
    mkdirSync(dirname(project.path('node_modules', name)), { recursive: true });
    symlinkSync(from, project.path('node_modules', name));
  }
}

/** The source may await, and gets a module with `await load(name)`. Returns the command. */
export function unchanged(project, source, loader = 'import') {
  const file =
    loader === 'import'
      ? project.write(
          'app.mjs',
          `${HELPERS} const load = (name) => import(name).then((all) => all.default ?? all);\n${source}`,
        )
      : project.write('app.cjs', `${HELPERS} const load = require;\n(async () => {\n${source}\n})();`);
  return [project.node, file];
}

let runs = 0;

/** `printed` is what the program wrote. */
export async function underRun(project, command, ...flags) {
  const path = `run${runs++}`;
  const { stdout, stderr } = await project.cliOk('run', '--json', '-o', path, ...flags, '--', ...command);
  const printed = stderr.replaceAll(/^framescope: .*\n/gm, '');
  return { path, report: withoutLimit(JSON.parse(stdout)), printed, stderr, rows: () => project.rows(path) };
}

/** Also runs the program without us, and expects the same output. `facts` are what it passed to print(). */
export async function underRunAlike(project, command, ...flags) {
  const plain = await project.succeed(command);
  const result = await underRun(project, command, ...flags);
  expect(result.printed).toBe(plain.stdout + plain.stderr);
  return { ...result, facts: JSON.parse(plain.stdout) };
}

/** H.264 with B-frames and a key frame every 12, and AAC if the name has a container. It is encoded once. */
export function h264Clip(skip, name, { size = '320x180', frames = 30 } = {}) {
  const clip = builtTool(`${size}-${frames}-${name}`);
  if (!existsSync(clip)) {
    const partial = join(dirname(clip), `${process.pid}-${name}`);
    const sources = [`testsrc2=s=${size}:r=30,noise=alls=8:allf=t`, 'sine'].flatMap((each) => [
      '-f',
      'lavfi',
      '-i',
      each,
    ]);
    const coding = ['-c:v', 'libx264', '-preset', 'veryfast', '-g', '12', '-sc_threshold', '0'];
    execFileSync(needProgram(skip, 'ffmpeg'), [
      '-v',
      'error',
      ...sources,
      '-t',
      String(frames / 30),
      ...coding,
      partial,
    ]);
    renameSync(partial, clip);
  }
  return clip;
}

export const rowsOf = (rows, scope) => rows.filter((row) => row.scope === scope);
export const callCounts = ({ scopes }) => Object.fromEntries(scopes.map(({ name, calls }) => [name, calls]));
export const runCommand = (...args) => [process.execPath, CLI, 'run', ...args];
