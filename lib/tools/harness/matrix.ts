// Turns a benchmark's file into its rows: every job, input, combination of parameters and repeat.
import { createHash } from 'node:crypto';
import { machine } from 'node:os';
import { basename, dirname, join, parse, resolve } from 'node:path';
import { split } from 'shlex';
import { shown, suggestion } from '../../base/checks.js';
import { messageOf } from '../../base/errors.js';
import type { ProfileRequest } from '../profilers/artifact.js';
import type { ConfigFile, KeyPath } from './config.js';
import { type Choice, Labels } from './labels.js';
import type { Job } from './schema.js';

const MAX_ROWS = 100_000;
const BUILT_IN = [
  'root_dir',
  'out_dir',
  'profile_dir',
  'profile_path',
  'tag',
  'node',
  'job',
  'id',
  'input',
  'repeat',
  'job_dir',
  'output',
];

export const PLATFORM = `${process.platform}_${machine()}`;

type Values = Record<string, string>;

export interface Invocation {
  command: string[];
  env: Values;
  output: string;
  profilePath: string;
  profiler?: { prefix: string[] } | Pick<ProfileRequest, 'tool' | 'level' | 'reportFormat'>;
}

/** All that a row's program is given, as one command. */
export function allWordsOf({ command, env, profiler }: Invocation): string[] {
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  return [...variables, ...(profiler && 'prefix' in profiler ? profiler.prefix : []), ...command];
}

export interface Row {
  /** The same on every machine, and changed by any change to what it runs. */
  id: string;
  job: string;
  /** These two are masked. Only an invocation has the values themselves. */
  input: string;
  parameters: Values;
  repeat: number;
  timeoutMs: number | undefined;
  /** What this platform's binaries stand for in it. They are no part of the id, and may change too. */
  binaries: string[];
  /** Fills in the placeholders for one attempt, which has a folder and a name of its own. */
  invocation(jobDir: string, attemptName: string): Invocation;
}

export interface Matrix {
  tag: string;
  rootDir: string;
  /** Holds the table, the page, and each row's files. */
  folder: string;
  rows: Row[];
}

class Filler {
  constructor(readonly file: ConfigFile) {}

  /** Values are not searched for placeholders in turn. A doubled brace is a plain one. */
  text(template: string, values: Values, keys: KeyPath): string {
    return template.replaceAll(/\{\{|\}\}|\{([^{}]*)\}/g, (whole, name?: string) => {
      if (name === undefined) return whole[0];
      if (Object.hasOwn(values, name)) return values[name];
      const isElsewhere = Object.values(this.file.config.binaries ?? {}).some((binaries) =>
        Object.hasOwn(binaries, name),
      );
      const detail = isElsewhere
        ? ` binaries.${PLATFORM}, which this machine uses, lacks it.`
        : suggestion(name, Object.keys(values));
      throw this.file.problem(keys, `there is no placeholder ${whole} here.${detail}`);
    });
  }

  /** Split first, so that whatever a value holds, it stays one argument. */
  words(command: Job['command'], values: Values, keys: KeyPath): string[] {
    if (typeof command !== 'string')
      return command.map((word, index) => this.text(String(word), values, [...keys, index]));
    let words: string[];
    try {
      words = split(command);
    } catch (error) {
      throw this.file.problem(keys, `the command cannot be split into words: ${messageOf(error)}.`);
    }
    if (words.length === 0) throw this.file.problem(keys, 'the command is empty.');
    return words.map((word) => this.text(word, values, keys));
  }
}

function checkNames(file: ConfigFile): void {
  const { jobs, profiler = {}, binaries = {} } = file.config;
  const names = jobs.map(({ name }) => name);
  const ownBinaries = Object.keys(binaries[PLATFORM] ?? {});
  for (const name of ownBinaries)
    if (BUILT_IN.includes(name))
      throw file.problem(['binaries', PLATFORM, name], `{${name}} is taken. Give the binary another name.`);
  jobs.forEach(({ name, parameters = {} }, index) => {
    if (names.indexOf(name) !== index)
      throw file.problem(['jobs', index, 'name'], `two jobs are named ${shown(name)}.`);
    const taken = Object.keys(parameters).find((each) => [...BUILT_IN, ...ownBinaries].includes(each));
    if (taken)
      throw file.problem(['jobs', index, 'parameters', taken], `{${taken}} is taken. Give the parameter another name.`);
  });
  profiler.apply_to?.forEach((name, index) => {
    if (!names.includes(name))
      throw file.problem(['profiler', 'apply_to', index], `there is no job ${shown(name)}.${suggestion(name, names)}`);
  });
  const isUnclear =
    profiler.command === undefined ? profiler.enabled && !profiler.tool : (profiler.tool ?? profiler.level);
  if (isUnclear) throw file.problem(['profiler'], 'give the profiler either a command, or a tool and a level.');
}

function combinations(parameters: Job['parameters'] = {}): Choice[][] {
  return Object.entries(parameters).reduce<Choice[][]>(
    (all, [name, values]) =>
      all.flatMap((earlier) =>
        [values].flat().map((value, index) => [...earlier, { name, value: String(value), number: index + 1 }]),
      ),
    [[]],
  );
}

/** `definition` is all that the row runs. */
function idOf(readableParts: string[], definition: unknown[]): string {
  const readable = readableParts
    .filter(Boolean)
    .join('-')
    .replaceAll(/[^\w-]+/g, '_');
  return `${readable.slice(0, 80)}-${createHash('sha256').update(JSON.stringify(definition)).digest('hex').slice(0, 8)}`;
}

function rowsOf(fill: Filler, index: number, shared: Values): Row[] {
  const { config } = fill.file;
  const job = config.jobs[index];
  const { inputs = config.inputs ?? [''], repeats = config.repeats ?? 1, timeout = config.timeout } = job;
  const profiler =
    config.profiler?.enabled && (config.profiler.apply_to?.includes(job.name) ?? true)
      ? { ...config.profiler, apply_to: undefined }
      : undefined;
  const templates = JSON.stringify([job, inputs, profiler]);
  const binaries = Object.entries(config.binaries?.[PLATFORM] ?? {})
    .flatMap(([name, path]) => (templates.includes(`{${name}}`) ? `${name}=${path}` : []))
    .sort();
  const at = (...keys: KeyPath): KeyPath => ['jobs', index, ...keys];

  const invocationOf = (given: Values, attemptName: string): Invocation => {
    const values: Values = { ...given, job: job.name };
    values.profile_dir = resolve(
      values.root_dir,
      fill.text(config.paths?.profile_dir ?? '{out_dir}/profiles/{tag}', values, ['paths', 'profile_dir']),
    );
    values.profile_path = join(values.profile_dir, attemptName);
    values.output = resolve(values.root_dir, fill.text(job.output ?? '{job_dir}/output', values, at('output')));
    const prefix = config.profiler?.command && fill.words(config.profiler.command, values, ['profiler', 'command']);
    return {
      command: fill.words(job.command, values, at('command')),
      env: Object.fromEntries(
        Object.entries(job.env ?? {}).map(([name, value]) => [name, fill.text(String(value), values, at('env', name))]),
      ),
      output: values.output,
      profilePath: values.profile_path,
      profiler:
        profiler &&
        (prefix
          ? { prefix }
          : { tool: profiler.tool ?? 'perf', level: profiler.level ?? 'single', reportFormat: profiler.report_format }),
    };
  };

  const labels = new Labels(JSON.stringify([job, profiler, config.paths]), shared.root_dir);
  // Stands in for all that differs between machines.
  const anywhere = Object.fromEntries([...Object.keys(shared), 'id', 'repeat', 'job_dir'].map((name) => [name, '/_']));

  const repeatsOf = (template: string, inputIndex: number, choices: Choice[]): Row[] => {
    const parameters = Object.fromEntries(choices.map(({ name, value }) => [name, value]));
    const inputWith = (places: Values): string =>
      fill.text(template, places, job.inputs ? at('inputs', inputIndex) : ['inputs', inputIndex]);
    const valuesWith = (places: Values): Values => ({
      ...places,
      ...parameters,
      ...(template && { input: inputWith(places) }),
    });
    const input = { name: 'input', value: inputWith(shared), number: inputIndex + 1 };
    const isHarmless = (choice: Choice): boolean =>
      labels.isHarmless(choice === input ? { ...input, value: inputWith(anywhere) } : choice, () =>
        allWordsOf(invocationOf(valuesWith(anywhere), '_')),
      );
    const labelOf = (choice: Choice): string => (isHarmless(choice) ? choice.value : labels.masked(choice));
    const readable = [
      job.name,
      isHarmless(input) ? parse(basename(template)).name : '',
      ...choices.filter(isHarmless).map(({ value }) => value),
    ];
    const shown = {
      input: labelOf(input),
      parameters: Object.fromEntries(choices.map((choice) => [choice.name, labelOf(choice)])),
    };
    return Array.from({ length: repeats }, (_, done) => {
      const repeat = done + 1;
      const definition = [job.name, job.command, job.env, job.output, profiler, template, parameters, repeat];
      const id = idOf([...readable, `r${repeat}`], definition);
      const invocation = (jobDir: string, attemptName: string): Invocation =>
        invocationOf({ ...valuesWith(shared), id, repeat: String(repeat), job_dir: jobDir }, attemptName);
      // So that a wrong placeholder is found before anything runs.
      if (repeat === 1) invocation('', id);
      return { id, job: job.name, ...shown, repeat, timeoutMs: timeout && 1000 * timeout, binaries, invocation };
    });
  };
  return inputs.flatMap((input, inputIndex) =>
    combinations(job.parameters).flatMap((choices) => repeatsOf(input, inputIndex, choices)),
  );
}

export function matrixOf(file: ConfigFile, givenTag?: string): Matrix {
  checkNames(file);
  const { config } = file;
  let count = 0;
  config.jobs.forEach(({ inputs = config.inputs, repeats = config.repeats ?? 1, parameters = {} }, index) => {
    count += Object.values(parameters).reduce<number>(
      (rows, values) => rows * [values].flat().length,
      repeats * (inputs?.length ?? 1),
    );
    if (count > MAX_ROWS)
      throw file.problem(['jobs', index], `the matrix has over ${MAX_ROWS.toLocaleString('en')} rows. Split it up.`);
  });

  const fill = new Filler(file);
  const tag = givenTag ?? config.tag ?? parse(file.path).name;
  const rootDir = resolve(dirname(file.path), fill.text(config.paths?.root_dir ?? '.', { tag }, ['paths', 'root_dir']));
  const outDir = resolve(
    rootDir,
    fill.text(config.paths?.out_dir ?? 'results', { tag, root_dir: rootDir }, ['paths', 'out_dir']),
  );
  const places = { tag, root_dir: rootDir, out_dir: outDir, node: process.execPath };
  const binaries = Object.entries(config.binaries?.[PLATFORM] ?? {}).map(
    ([name, path]) => [name, fill.text(path, places, ['binaries', PLATFORM, name])] as const,
  );
  const all = config.jobs.flatMap((_, index) => rowsOf(fill, index, { ...Object.fromEntries(binaries), ...places }));
  // A value that is listed twice is one row. Repeats take turns, so that a drifting machine is fair to every row.
  const rows = [...new Map(all.map((row) => [row.id, row])).values()].sort((a, b) => a.repeat - b.repeat);
  return { tag, rootDir, folder: join(outDir, tag), rows };
}
