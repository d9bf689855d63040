/** BenchKit's compact summary of an archive. */
export interface ProfileData {
  tool: string;
  level: string;
  report_format: string;
  raw_dir: string;
  run_count: number;
  events: string[];
  ncu_options: string[];
  report_kinds: string[];
}
