// Runs commands again and again, and records each execution. Every command that records goes through here.
import { salvage } from '../../recording/black-box/salvage.js';
import { addon } from '../../runtime/addon/load.js';
import { salvageLeftovers } from '../../runtime/capture/black-boxes.js';
import { withPreload } from './preload.js';
import { ProgramFailure } from './program-failure.js';
import type { RecordingFolder } from './recording-folder.js';
import { type Ending, type RunOptions, runProgram } from './run-program.js';

/** Something that is run several times: a command, a pair of them, or a benchmark's row. */
export interface Job {
  /** Tells `onStart` of each execution before it starts. Throws if no further run should follow. */
  makeRun(run: number, onStart: (label: string) => void): Promise<void>;
}

/** A step is one run of one job. */
export type StepListener = (step: number, label: string) => void;

/** In the order a, b, b, a, a machine that drifts is no kinder to either job. */
export async function runInTurn(jobs: readonly Job[], runs: number, onStep?: StepListener): Promise<void> {
  for (let run = 0; run < runs; run++) {
    for (const [turn, job] of (run % 2 === 0 ? jobs : jobs.toReversed()).entries())
      await job.makeRun(run, (label) => onStep?.(run * jobs.length + turn, label));
  }
}

/** Starts a command with these further variables, and waits for its end. */
export type Launcher = (command: readonly string[], env: NodeJS.ProcessEnv, run: number) => Promise<Ending>;

export function inForeground(options: RunOptions = {}): Launcher {
  return (command, env) => runProgram(command, { ...options, env: { ...options.env, ...env } });
}

export interface RunnerOptions {
  /** Tells it from the other side of a comparison. */
  name?: string;
  /** By default the command runs in the foreground, with our input and output. */
  launch?: Launcher;
  /** A run takes a pass for each group of events. Otherwise it is one execution, in which they are multiplexed. */
  inPasses?: boolean;
}

interface ExecutionOptions {
  pass?: number;
  /** The command behind a profiler's words. */
  words?: readonly string[];
  env?: NodeJS.ProcessEnv;
}

/** One command, and the folder that it is recorded into. */
export class Runner implements Job {
  readonly name: string;
  readonly #launch: Launcher;
  readonly #inPasses: boolean;
  // The program plans its passes, because only it knows its scopes' events and its privileges.
  #passes: number | undefined;

  constructor(
    readonly command: readonly string[],
    readonly folder: RecordingFolder,
    { name = '', launch = inForeground(), inPasses = false }: RunnerOptions = {},
  ) {
    this.name = name;
    this.#launch = launch;
    // What a rolling capture holds is a matter of timing, so passes of it could not be joined.
    this.#inPasses = inPasses && !folder.counting.keep;
  }

  /** Makes all runs of a command that has no partner. Tells `say` of each execution, unless it may be the only one. */
  async record(runs: number, say?: (label: string) => void): Promise<void> {
    try {
      await runInTurn([this], runs, (step, label) => {
        if (runs > 1 || (this.#passes ?? 1) > 1) say?.(`[${step + 1}/${runs}] ${label}`);
      });
    } finally {
      await this.folder.saveNames();
    }
  }

  /** Throws if the command fails, or records nothing. */
  async makeRun(run: number, onStart: (label: string) => void): Promise<void> {
    for (let pass = 0; pass < (this.#passes ?? 1); pass++) {
      const passes = this.#passes ?? 1;
      onStart([this.name, `run ${run + 1}`, passes > 1 && `pass ${pass + 1} of ${passes}`].filter(Boolean).join(', '));
      const { status } = await this.execute(run, { pass: this.#inPasses ? pass : undefined });
      if (status !== 0) throw this.failure(status);
      if (this.folder.files(`run${run}-pass${pass}-`).length === 0) throw this.folder.emptiness(this.name);
      if (this.#inPasses) this.#passes ??= this.folder.passesNeeded();
    }
  }

  /** Starts the command once. */
  async execute(run: number, { pass, words = this.command, env }: ExecutionOptions = {}): Promise<Ending> {
    const start = (preload?: NodeJS.ProcessEnv): Promise<Ending> =>
      this.#launch(words, { ...env, ...preload, ...this.folder.environment(run, pass) }, run);
    const { auto } = this.folder.counting;
    const ending = await (auto ? withPreload(words, auto.preload, start) : start());
    if (addon) salvageLeftovers(addon, salvage);
    // Usage is not saved under a profiler, whose own work would be in it, nor for any pass but the first.
    if (words === this.command && !pass) this.folder.saveUsage(run, words, ending);
    return ending;
  }

  failure(status: number): ProgramFailure {
    if (this.name) return new ProgramFailure(status, `the ${this.name} command ended with status ${status}`);
    const kept = this.folder.files().length > 0 ? `What it recorded is in ${this.folder.path}` : 'It recorded nothing';
    return new ProgramFailure(status, `the command ended with status ${status}. ${kept}`);
  }
}
