import { join } from 'node:path';
import { LEVELS } from '../../protocol/levels.js';
import { ask, gist, isOnPath, paranoidLevel } from '../launch/programs.js';
import type { Adapter, ReportPlan, RunPlan } from './adapter.js';
import { literalOutput } from './nsys-report.js';
import { whyNsysCannotSample } from './trials.js';

const SHORT_NAMES: Partial<Record<string, string>> = { '-t': '--trace', '-s': '--sample', '-b': '--backtrace' };
const DISCARD_ENVIRONMENT = '--discard-environment=true';
const PMU_EVENTS = {
  cycles: /\b(cpu|core|clock)[ _]cycles\b/i,
  instructions: /\binst(ructions)?[ _]retired\b/i,
  'cache misses': /cache[ _](miss|refill)|\b(llc|l\d\w?)\b.*miss/i,
  'branch misses': /branch.*mis|\bbr_mis/i,
};

let help: string | undefined;

const profileHelp = (): string => (help ??= ask(['nsys', 'profile', '--help']).text);

export function nsysOffers(option: string): boolean {
  return profileHelp().includes(`${option}=`);
}

/** The nearest value that nsys accepts. Some ranges depend on the machine, and its help prints them. */
export function nearestAllowed(option: string, wanted: number): number {
  const range = new RegExp(`${option}=\\s+Possible values are integers between (\\d+) and (\\d+)`).exec(profileHelp());
  if (!range) return wanted;
  const ends = range.slice(1).map(Number);
  return Math.max(Math.min(...ends), Math.min(wanted, Math.max(...ends)));
}

/** nsys refuses an option that is given twice, so ours give way to the user's. */
export function nsysOptions(ours: string[], extra: string[]): string[] {
  const nameOf = (word: string): string => SHORT_NAMES[word] ?? word.split('=')[0];
  const all = nsysOffers('--discard-environment') ? [...ours, DISCARD_ENVIRONMENT] : ours;
  return [...all.filter((option) => !extra.some((word) => nameOf(word) === nameOf(option))), ...extra];
}

function whyParanoidForbids(most: number): string | undefined {
  const level = paranoidLevel() ?? most;
  return level > most && process.getuid?.() !== 0
    ? `kernel.perf_event_paranoid is ${level}. Run \`sudo sysctl kernel.perf_event_paranoid=${most}\``
    : undefined;
}

/** Each version and CPU has its own values for the events, so they are looked up in nsys's list. */
function pmuOptions(dropped: string[]): string[] {
  const refusal =
    whyParanoidForbids(0) ??
    (isOnPath('nsys') && !nsysOffers('--cpu-core-events') ? 'this version of nsys has none' : undefined);
  if (refusal) {
    dropped.push(`PMU events: ${refusal}`);
    return [];
  }
  if (!isOnPath('nsys')) return ['--event-sample=system-wide', '--cpu-core-events=FROM_NSYS_HELP'];
  const list = ask(['nsys', 'profile', '--cpu-core-events=help']).text;
  const found = Object.entries(PMU_EVENTS).map(([name, pattern]) => ({
    name,
    value: list
      .split('\n')
      .find((line) => pattern.test(line))
      ?.match(/\w+/)?.[0],
  }));
  const lacking = found.filter(({ value }) => value === undefined).map(({ name }) => name);
  if (lacking.length > 0)
    dropped.push(
      `PMU events for ${lacking.join(', ')}: nsys lists none here${lacking.length === found.length ? ` (${gist(list.split('\n')[0])})` : ''}`,
    );
  return lacking.length === found.length
    ? []
    : ['--event-sample=system-wide', `--cpu-core-events=${found.flatMap(({ value }) => value ?? []).join()}`];
}

export const planNsys: Adapter = (level, extra) => {
  const depth = LEVELS.indexOf(level);
  const dropped: string[] = [];
  const refusal = depth < 2 ? undefined : isOnPath('nsys') ? whyNsysCannotSample() : whyParanoidForbids(2);
  if (refusal) dropped.push(`sampling, context switches${depth > 2 ? ' and PMU events' : ''}: ${refusal}`);
  const sampled = depth >= 2 && !refusal ? 'process-tree' : 'none';
  const ours = [
    `--trace=${depth > 0 ? 'nvtx,osrt' : 'nvtx'}`,
    `--sample=${sampled}`,
    `--cpuctxsw=${sampled}`,
    ...(depth > 2 && !refusal ? pmuOptions(dropped) : []),
  ];
  const options = nsysOptions(ours, extra);
  const caution = options.includes(DISCARD_ENVIRONMENT)
    ? undefined
    : 'The raw report holds the environment, secrets and all, and this nsys cannot leave it out.';
  const run: RunPlan = {
    event: level,
    prefix: ({ raw }) => ['nsys', 'profile', ...options, `--output=${literalOutput(join(raw, 'profile'))}`],
    reports({ name, raw, reports }) {
      const report = join(raw, 'profile.nsys-rep');
      const summaries = depth > 0 ? ['nvtx_sum', 'osrt_sum'] : ['nvtx_sum'];
      const stats = (wanted: string, format: string): string[] => [
        'nsys',
        'stats',
        '--quiet',
        '--force-export=true',
        `--report=${wanted}`,
        `--format=${format}`,
        report,
      ];
      return [
        {
          kind: 'summary_text',
          format: 'text',
          path: join(reports, `nsys_stats_${name}.txt`),
          command: stats(summaries.join(), 'column'),
        },
        ...summaries.map((summary): ReportPlan => ({
          kind: 'summary_csv',
          format: 'csv',
          path: join(reports, `nsys_${summary}_${name}.csv`),
          command: stats(summary, 'csv'),
        })),
        { kind: 'nsys_report', path: report },
      ];
    },
  };
  return { runs: [run], dropped, caution, measurement: { nsys_options: options } };
};
