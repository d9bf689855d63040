// A user's folder with framescope installed, in which tests run programs and commands.
import { spawn } from 'node:child_process';
import {
  chmodSync,
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { calls, report } from 'framescope/analysis';
import Papa from 'papaparse';
import { test as base, expect } from 'vitest';
import { root } from './tools.js';

export const CLI = join(root, 'dist/cli.js');

/** What every program given as text starts with. */
const PRELUDE = `
import * as framescope from 'framescope';
import fs from 'node:fs';
import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
Object.assign(globalThis, framescope);
const print = (value) => fs.writeSync(1, JSON.stringify(value) + '\\n');
const sleep = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
const spin = (ms) => { for (const end = performance.now() + ms; performance.now() < end; ); };
const startWorker = (data) => new Worker(new URL(import.meta.url), { workerData: data });
const inWorkers = (count) => Promise.all(Array.from({ length: count }, (_, index) => once(startWorker(index), 'exit')));
const touchPages = (buffer) => { for (let at = 0; at < buffer.length; at += 4096) buffer[at] = 1; };
const failureOf = (fn) => { try { fn(); } catch ({ name, code, message }) { return { name, code, message }; } return null; };
`;

export function parseCsv(text) {
  return Papa.parse(text, { header: true, dynamicTyping: true, skipEmptyLines: true, delimiter: ',' }).data;
}

/** Whether the limit is a finding depends on what else the machine runs. Only the tests that run alone look at that. */
export const withoutLimit = (read) => ({ ...read, findings: read.findings.filter(({ code }) => code !== 'limit') });

export class Project {
  #made = 0;
  /** What runs its programs. */
  node = process.execPath;

  constructor() {
    this.folder = mkdtempSync(join(tmpdir(), 'framescope-test-'));
    mkdirSync(this.path('node_modules'));
    symlinkSync(root, this.path('node_modules/framescope'));
  }

  path = (...names) => join(this.folder, ...names);
  read = (name) => readFileSync(this.path(name), 'utf8');
  list = (name = '.') => readdirSync(this.path(name)).sort();
  remove = () => rmSync(this.folder, { recursive: true, force: true });

  write(name, contents, mode) {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), contents, { mode });
    return name;
  }

  /** The command that runs this source. */
  program(source, ...nodeFlags) {
    return [this.node, ...nodeFlags, this.write(`program${this.#made++}.mjs`, PRELUDE + source)];
  }

  /** Replaces the link with a copy of the library that any user can load. Returns the copy's folder. */
  copyLibrary(paths = ['package.json', 'dist', 'build/Release/framescope.node', 'node_modules/node-gyp-build']) {
    const copy = this.path('node_modules/framescope');
    rmSync(copy);
    for (const path of paths) {
      cpSync(join(root, path), join(copy, path), { recursive: true });
    }
    return copy;
  }

  /** The words that run a command without root. */
  unprivileged() {
    this.copyLibrary();
    chmodSync(this.folder, 0o777);
    return process.getuid() === 0 ? ['setpriv', '--reuid=65534', '--regid=65534', '--clear-groups'] : [];
  }

  start([program, ...args], env = {}) {
    const child = spawn(program, args, {
      cwd: this.folder,
      env: { ...process.env, ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'])
      child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
    const result = new Promise((done, fail) => {
      child.on('error', fail).on('close', (status, signal) => done({ status, signal, ...output }));
    });
    return { child, result };
  }

  run = (command, env) => this.start(command, env).result;

  async succeed(command, env) {
    const result = await this.run(command, env);
    expect(result.status, `${command.join(' ')}\n${result.stdout.slice(-3000)}\n${result.stderr.slice(-6000)}`).toBe(0);
    return result;
  }

  json = async (command, env) => JSON.parse((await this.succeed(command, env)).stdout);
  /** What the source passes to print(). */
  evaluate = (source, env) => this.json(this.program(source), env);
  cli = (...args) => this.run([process.execPath, CLI, ...args]);
  cliOk = (...args) => this.succeed([process.execPath, CLI, ...args]);
  cliJson = async (...args) => JSON.parse((await this.cliOk(...args)).stdout);
  /** What `report --json` prints. Starting a process for it would take most of a short test's time. */
  report = (path) => report(resolve(this.folder, path));
  rows = async (path) => parseCsv((await this.cliOk('export', path, '--format', 'frames', '--ranges')).stdout);

  /** Records source or a command, and reads the recording back. */
  async record(program, ...flags) {
    const path = `rec${this.#made++}`;
    mkdirSync(this.path(path));
    chmodSync(this.path(path), 0o777);
    const result = await this.cliOk(
      'record',
      '-o',
      path,
      ...flags,
      '--',
      ...(Array.isArray(program) ? program : this.program(program)),
    );
    const [read, rows] = [withoutLimit(await this.report(path)), []];
    for await (const row of calls(this.path(path), { ranges: true }))
      rows.push({ ...row, estimated: row.estimated ?? null });
    return { ...result, path, report: read, rows, scope: read.scopes[0] };
  }
}

export const test = base.extend({
  // eslint-disable-next-line no-empty-pattern -- vitest reads the pattern
  project: async ({}, use) => {
    const project = new Project();
    await use(project);
    project.remove();
  },
});

export const codesOf = ({ warnings }) => warnings.map(({ code }) => code);
export const scopeNamed = ({ scopes }, name) => scopes.find((scope) => scope.name === name);
export const total = (rows, column) => rows.reduce((sum, row) => sum + row[column], 0);

export function expectBetween(value, low, high) {
  expect(value).toBeGreaterThanOrEqual(low);
  expect(value).toBeLessThanOrEqual(high);
}
