// Runs one row of the matrix, and gathers its figures. Whatever goes wrong becomes part of the outcome.
import { closeSync, existsSync, openSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { makeReport } from '../../analysis/results/report.js';
import { messageOf } from '../../base/errors.js';
import { ensureFolder } from '../../base/new-file.js';
import { maskSecrets, maskStored, withoutSecrets } from '../../base/secrets.js';
import { openCaptures } from '../../recording/open-captures.js';
import { ProgramFailure } from '../launch/program-failure.js';
import { gist, isOnPath } from '../launch/programs.js';
import { RecordingFolder } from '../launch/recording-folder.js';
import { type Ending, runInBackground } from '../launch/run-program.js';
import { type Job, type Launcher, Runner } from '../launch/runner.js';
import { ARCHIVE, Profiling } from '../profilers/artifact.js';
import { figuresOf, queryReport } from '../profilers/nsys-report.js';
import { allWordsOf, type Invocation, type Matrix, PLATFORM, type Row } from './matrix.js';
import { folderOf, type Outcome, saveOutcome } from './outcome.js';
import { listOutput, writtenBytes } from './output-size.js';
import { titleOf } from './table.js';

const LOG = 'log.txt';

type Figures = Outcome['figures'];

function frameFigures(recordings: RecordingFolder): Figures {
  const files = recordings.files();
  if (files.length === 0) return {};
  const { scopes, bottleneck } = makeReport(openCaptures(files));
  const timed = scopes.flatMap(({ name, kind, device, metrics: { elapsed } }) =>
    kind === 'frames' && !device && elapsed ? { name, ...elapsed } : [],
  );
  const main = timed.sort((a, b) => b.total - a.total).at(0);
  return {
    bottleneck,
    ...(main && {
      frame_scope: main.name,
      frames: main.count,
      frame_p50: main.p50,
      frame_p90: main.p90,
      frame_p95: main.p95,
      frame_p99: main.p99,
    }),
  };
}

class Attempt {
  readonly outcome: Outcome;
  readonly #invocation: Invocation;
  readonly #folder: string;
  readonly #runner: Runner;
  #ending: Ending | undefined;
  #nsys = 'nsys';

  constructor(
    readonly matrix: Matrix,
    readonly row: Row,
  ) {
    // An earlier attempt's files stay as they are.
    const nameOf = (number: number): string => `${PLATFORM}-${number}`;
    let number = 1;
    while (existsSync(join(folderOf(matrix, row), nameOf(number)))) number++;
    this.#folder = ensureFolder(join(folderOf(matrix, row), nameOf(number)));
    this.#invocation = row.invocation(this.#folder, `${row.id}-${nameOf(number)}`);
    const recordings = new RecordingFolder(join(this.#folder, 'recording'));
    this.#runner = new Runner(this.#invocation.command, recordings, { launch: this.#startLogged });
    this.outcome = {
      platform: PLATFORM,
      status: 'ok',
      command: maskSecrets(this.#invocation.command, matrix.rootDir),
      binaries: row.binaries,
      figures: {},
      error: '',
      notes: [],
    };
  }

  async run(): Promise<Outcome> {
    const { outcome } = this;
    try {
      const [program] = this.#invocation.command;
      if (!this.#canRun(program)) throw new Error(`${outcome.command[0]} was not found, or is not executable`);
      const { output } = this.#invocation;
      ensureFolder(dirname(output));
      const before = listOutput(output);
      await this.#runProfiled();
      this.#gather('the output', () => ({ output_size: writtenBytes(output, before) }));
    } catch (error) {
      [outcome.status, outcome.error] = ['failed', messageOf(error)];
    }
    if (outcome.status === 'ok') {
      this.#gather('the recording', () => frameFigures(this.#runner.folder));
    } else {
      outcome.figures.encode_time = outcome.figures.timed_by = outcome.figures.output_size = null;
    }
    if (this.#ending?.interruption)
      throw new ProgramFailure(this.#ending.status, 'interrupted. Run it again to resume');
    return outcome;
  }

  #canRun(program: string): boolean {
    return isOnPath(program.includes('/') ? resolve(this.matrix.rootDir, program) : program, this.#invocation.env.PATH);
  }

  readonly #startLogged: Launcher = (words, env) => {
    const log = openSync(join(this.#folder, LOG), 'a');
    const options = {
      cwd: this.matrix.rootDir,
      env: { ...env, ...this.#invocation.env },
      log,
      timeoutMs: this.row.timeoutMs,
    };
    return runInBackground(words, options).finally(() => closeSync(log));
  };

  readonly #launch = async (words: string[], run: number, env?: NodeJS.ProcessEnv): Promise<number> => {
    const { outcome, row } = this;
    const { status, elapsedNs, timedOut } = (this.#ending = await this.#runner.execute(run, { words, env }));
    if (run === 0)
      Object.assign(outcome.figures, {
        encode_time: elapsedNs,
        timed_by: words.length > this.#invocation.command.length ? 'clock, with the profiler' : 'clock',
      });
    if (timedOut)
      [outcome.status, outcome.error] = ['timeout', `it was stopped after ${(row.timeoutMs ?? 0) / 1000} s`];
    else if (status !== 0) [outcome.status, outcome.error] = ['failed', `status ${status}: ${this.#lastWords()}`];
    return status;
  };

  #lastWords(): string {
    const path = join(this.#folder, LOG);
    const lines = statSync(path).size > 2 ** 26 ? [] : readFileSync(path, 'utf8').trim().split('\n').slice(-200);
    const line = lines.findLast((each) => /error/i.test(each) && !/^\s+at /.test(each)) ?? lines.at(-1) ?? '';
    const given = allWordsOf(this.#invocation);
    return `${gist(withoutSecrets(line, given, maskStored(given, this.matrix.rootDir)))} (see ${path})`.trim();
  }

  async #runProfiled(): Promise<void> {
    const { outcome } = this;
    const { profiler, profilePath, command } = this.#invocation;
    const program = profiler && ('prefix' in profiler ? profiler.prefix[0] : profiler.tool);
    if (!profiler || !this.#canRun(program ?? '')) {
      if (profiler) outcome.notes.push(`${program} was not found, so the job ran without it`);
      await this.#launch(command, 0);
    } else if ('prefix' in profiler) {
      ensureFolder(dirname(profilePath));
      await this.#launch([...profiler.prefix, ...command], 0);
      const tool = basename(profiler.prefix[0]);
      if (tool === 'nsys' && profiler.prefix[0] !== tool) this.#nsys = resolve(this.matrix.rootDir, profiler.prefix[0]);
      const hasReport = this.#addNsysReport(`${profilePath}.nsys-rep`);
      if (tool === 'nsys' && !hasReport) outcome.notes.push('nsys wrote no report at {profile_path}');
      outcome.profile = {
        tool,
        level: 'custom',
        report_format: 'raw',
        raw_dir: dirname(profilePath),
        run_count: 1,
        events: [],
        ncu_options: [],
        report_kinds: hasReport ? ['nsys_report'] : [],
      };
    } else {
      const { profile_data, reports, counted, dropped, problems } = await new Profiling({
        ...profiler,
        extra: [],
        command,
        folder: profilePath,
      }).run(this.#launch);
      outcome.notes.push(...dropped.map((what) => `dropped ${what}`), ...problems);
      const fromTable = (path: string): string => relative(this.matrix.folder, join(profilePath, path));
      Object.assign(outcome, {
        profile: profile_data,
        archive: fromTable(ARCHIVE),
        reports: reports.map(fromTable),
        counted,
      });
      this.#addNsysReport(join(profilePath, 'bk_profiler_artifact/raw/rep1/profile.nsys-rep'));
    }
  }

  #addNsysReport(path: string): boolean {
    if (!existsSync(path)) return false;
    this.outcome.figures.nsys_report_path = path;
    this.#gather('the nsys report', () => {
      const { durationNs, osrtTotalMs, topFunction } = queryReport(path, figuresOf, this.#nsys);
      return {
        osrt_total_ms: osrtTotalMs,
        cpu_sampling_top1_func: topFunction,
        ...(durationNs && { encode_time: durationNs, timed_by: 'nsys' }),
      };
    });
    return true;
  }

  #gather(source: string, read: () => Figures): void {
    try {
      Object.assign(this.outcome.figures, read());
    } catch (error) {
      this.outcome.notes.push(`${source} cannot be read: ${messageOf(error)}`);
    }
  }
}

/** A row that fails is an outcome like any other. Only an interruption stops the rows that would follow. */
export function jobOf(matrix: Matrix, row: Row, onFailure: (message: string) => void): Job {
  return {
    async makeRun(_run, onStart) {
      onStart(titleOf(row));
      const outcome = await new Attempt(matrix, row).run();
      saveOutcome(matrix, row, outcome);
      if (outcome.status !== 'ok') onFailure(`${titleOf(row)} failed: ${outcome.error}`);
    },
  };
}
