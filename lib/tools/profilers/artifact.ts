// Runs a command under a profiler, and packs what was gathered as BenchKit's portal takes it.
import { spawnSync } from 'node:child_process';
import { closeSync, existsSync, openSync, rmSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { create } from 'tar/create';
import { checkIsFree, ensureFolder, writeNewFile, writeNewFileBy } from '../../base/new-file.js';
import { type MaskedCommand, maskSecrets } from '../../base/secrets.js';
import { commandLine } from '../../base/command-line.js';
import type { Level } from '../../protocol/levels.js';
import type { ProfileData } from '../../protocol/profile-data.js';
import { gist, type Tool } from '../launch/programs.js';
import type { Adapter, Places, ProfilePlan, ReportFormat, ReportPlan, RunPlan } from './adapter.js';
import { planFapp } from './fapp.js';
import { planNcu } from './ncu.js';
import { planNsys } from './nsys.js';
import { planPerf } from './perf.js';

const ADAPTERS: Record<Tool, Adapter> = { fapp: planFapp, ncu: planNcu, nsys: planNsys, perf: planPerf };
const STAGE = 'bk_profiler_artifact';
export const ARCHIVE = 'padata.tgz';

export interface ProfileRequest {
  tool: Tool;
  level: Level;
  reportFormat?: ReportFormat;
  /** Further arguments for the tool. */
  extra: string[];
  command: readonly string[];
  folder: string;
}

export interface ProfileResult {
  profile_data: ProfileData;
  command: MaskedCommand;
  status: number;
  /** Relative to the folder. */
  reports: string[];
  /** The events that perf or fapp counted. */
  counted: string[];
  /** What the level asks for and was refused, each with its reason. */
  dropped: string[];
  /** Reports that could not be made, and why a run failed. */
  problems: string[];
}

/** Runs the words, and resolves to the exit status. */
export type Launch = (words: string[], run: number, env?: NodeJS.ProcessEnv) => Promise<number>;

/** Returns why the report could not be made. */
function makeReport({ path, command, output }: ReportPlan, env?: NodeJS.ProcessEnv): string | undefined {
  if (!command) return existsSync(path) ? undefined : 'the run did not write it';
  const file = output === 'file' ? 'ignore' : openSync(path, 'wx');
  const { status, stderr, error } = spawnSync(command[0], command.slice(1), {
    env: { ...process.env, ...env },
    stdio: ['ignore', file, output === 'stderr' ? file : 'pipe'],
  });
  if (file !== 'ignore') closeSync(file);
  if (status === 0 && statSync(path, { throwIfNoEntry: false })?.size) return undefined;
  rmSync(path, { force: true });
  if (error ?? status === 0) return error?.message ?? 'there was nothing to put in it';
  return `${command.slice(0, 2).join(' ')} ended with status ${status}${output === 'stderr' ? '' : `: ${gist(stderr.toString())}`}`;
}

export class Profiling {
  readonly plan: ProfilePlan;
  readonly command: MaskedCommand;
  readonly #maskedExtra: string[];
  readonly #format: ReportFormat;
  readonly #stage: string;

  constructor(readonly request: ProfileRequest) {
    const { tool, level, extra, reportFormat, folder } = request;
    this.plan = ADAPTERS[tool](level, extra);
    this.command = maskSecrets(request.command);
    this.#maskedExtra = maskSecrets([tool, ...extra]).slice(1);
    this.#format = reportFormat ?? (tool === 'fapp' && level !== 'single' ? 'both' : 'text');
    this.#stage = join(folder, STAGE);
  }

  #steps(): { run: RunPlan; places: Places; prefix: string[]; reports: () => ReportPlan[] }[] {
    return this.plan.runs.map((run, index) => {
      const name = `rep${index + 1}`;
      const places = { name, raw: join(this.#stage, 'raw', name), reports: join(this.#stage, 'reports') };
      const reports = (): ReportPlan[] =>
        run.reports(places).filter(({ format = this.#format }) => this.#format === 'both' || format === this.#format);
      return { run, places, prefix: run.prefix(places), reports };
    });
  }

  /** The tool's words are ours, apart from those that the user added. */
  #masked(prefix: string[]): string[] {
    return prefix.map((word) => this.#maskedExtra[this.request.extra.indexOf(word)] ?? word);
  }

  /** Every command that `run` would start. */
  commandLines(): string[] {
    return this.#steps().flatMap(({ prefix, reports }) => [
      commandLine(this.command, this.#masked(prefix)),
      ...reports().flatMap(({ command }) => (command ? commandLine(maskSecrets([]), command) : [])),
    ]);
  }

  /** Stops at the first run that fails, and packs what there is. */
  async run(launch: Launch): Promise<ProfileResult> {
    const { tool, level, command, folder } = this.request;
    for (const name of [STAGE, ARCHIVE, 'result.json']) checkIsFree(join(folder, name));
    const runs = [];
    const problems: string[] = [];
    let status = 0;
    for (const { run, places, prefix, reports: planReports } of this.#steps()) {
      for (const path of [places.raw, places.reports]) ensureFolder(path);
      const toolStatus = await launch([...prefix, ...command], runs.length, this.plan.env);
      const commandStatus = run.takeStatus?.(places) ?? 0;
      status = toolStatus || commandStatus;
      const planned = planReports();
      const failures = planned.map((report) => makeReport(report, this.plan.env));
      const cause = status === 0 ? undefined : this.plan.whyFailed?.();
      problems.push(
        ...(cause
          ? [cause]
          : failures.flatMap((failure, index) =>
              failure ? `${relative(this.#stage, planned[index].path)} is missing: ${failure}` : [],
            )),
      );
      const made = planned.filter((_, index) => !failures[index]);
      if (made.length === 0) {
        made.push({ kind: 'run_log', path: join(places.reports, `${tool}_log_${places.name}.txt`) });
        writeNewFile(made[0].path, [
          [
            `${tool} gathered nothing, and the run ended with status ${status}.`,
            ...this.plan.dropped,
            ...problems,
            '',
          ].join('\n'),
        ]);
      }
      const reports = made.map(({ kind, path }) => ({ kind, path: relative(this.#stage, path) }));
      const options = this.#masked(prefix)
        .slice(1)
        .map((word) => word.replace(`${this.#stage}/`, ''));
      runs.push({
        name: places.name,
        event: run.event,
        raw_path: `raw/${places.name}`,
        measurement: { ...(tool === 'fapp' && { counter: run.event }), options },
        status,
        reports,
      });
      if (status !== 0) break;
    }

    const shared = { tool, level, report_format: this.#format, raw_dir: 'raw' };
    const events = tool === 'fapp' ? runs.map(({ event }) => event) : [];
    const measurement = {
      run_count: runs.length,
      profiler_args: this.#maskedExtra.join(' '),
      report_args: '',
      ...this.plan.measurement,
      ...(tool === 'fapp' && { fapp_events: events }),
      dropped: this.plan.dropped,
    };
    writeNewFile(join(this.#stage, 'meta.json'), [JSON.stringify({ ...shared, measurement, runs }, null, 2)]);
    await writeNewFileBy(join(folder, ARCHIVE), (file) =>
      create({ gzip: true, portable: true, cwd: folder, file }, [STAGE]),
    );
    const kinds = [...new Set(runs.flatMap(({ reports }) => reports.map(({ kind }) => kind)))].sort();
    const data = {
      ...shared,
      run_count: runs.length,
      events,
      ncu_options: this.plan.measurement?.ncu_options ?? [],
      report_kinds: kinds,
    };
    const reports = runs.flatMap((run) => run.reports.map(({ path }) => join(STAGE, path)));
    const counted = this.plan.measurement?.perf_events ?? events;
    const result = {
      profile_data: data,
      command: this.command,
      status,
      reports,
      counted,
      dropped: this.plan.dropped,
      problems,
    };
    writeNewFile(join(folder, 'result.json'), [JSON.stringify(result, null, 2)]);
    return result;
  }
}
