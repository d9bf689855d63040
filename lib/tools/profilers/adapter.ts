// What `framescope profile` needs to know of each profiler.
import type { Level } from '../../protocol/levels.js';

export const REPORT_FORMATS = ['text', 'csv', 'both'] as const;
export type ReportFormat = (typeof REPORT_FORMATS)[number];

/** Where one run's files go. */
export interface Places {
  /** `rep1`, `rep2` and so on. */
  name: string;
  raw: string;
  reports: string;
}

export interface ReportPlan {
  /** BenchKit's word for it. */
  kind: string;
  path: string;
  /** Without it, the report is made whatever the format. */
  format?: 'text' | 'csv';
  /** Makes the report. Without one, the run leaves the file itself. */
  command?: string[];
  /** Where the command puts it. stdout by default. */
  output?: 'stderr' | 'file';
}

export interface RunPlan {
  event: string;
  /** The words that go before the command. */
  prefix(places: Places): string[];
  /** The command's own status, for a tool that can lose it. Asked once, when the run is over. */
  takeStatus?(places: Places): number | undefined;
  /** Asked once the run is over, except in a dry run. */
  reports(places: Places): ReportPlan[];
}

export interface ProfilePlan {
  runs: RunPlan[];
  /** What the level asks for and is refused here, each with its reason. */
  dropped: string[];
  /** For the runs and the reports. */
  env?: NodeJS.ProcessEnv;
  /** What to know before sharing the archive. */
  caution?: string;
  /** The tool's own part of meta.json's `measurement`. */
  measurement?: Record<string, string[]>;
  /** Why a run failed, if the machine tells. */
  whyFailed?(): string | undefined;
}

/** `extra` are further arguments for the tool. A dry run plans without the tool, so it may be missing. */
export type Adapter = (level: Level, extra: string[]) => ProfilePlan;
