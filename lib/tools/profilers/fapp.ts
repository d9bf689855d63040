// Fujitsu's profiler counts one set of events in a run.
import { join } from 'node:path';
import { isOnPath } from '../launch/programs.js';
import type { Adapter, RunPlan } from './adapter.js';

const EVENT_SETS = { single: 1, simple: 5, standard: 11, detailed: 17 };

export const planFapp: Adapter = (level, extra) => {
  const events = Array.from({ length: EVENT_SETS[level] }, (_, index) => `pa${index + 1}`);
  // On a login node, the analyser is fapppx.
  const analyser = isOnPath('fapppx') ? 'fapppx' : 'fapp';
  const runs = events.map((event): RunPlan => ({
    event,
    prefix: ({ raw }) => ['fapp', '-C', '-d', raw, ...extra, `-Hevent=${event}`],
    reports({ name, raw, reports }) {
      const csv = join(reports, `cpu_pa_${name}.csv`);
      return [
        {
          kind: 'summary_text',
          format: 'text',
          path: join(reports, `fapp_A_${name}.txt`),
          command: [analyser, '-A', '-d', raw],
        },
        {
          kind: 'cpu_pa_csv',
          format: 'csv',
          path: csv,
          command: [analyser, '-A', '-d', raw, '-Icpupa', '-tcsv', '-o', csv],
          output: 'file',
        },
      ];
    },
  }));
  // BenchKit runs fapp with this setting.
  const env = { FLIB_FASTOMP: process.env.FLIB_FASTOMP ?? 'TRUE' };
  return { runs, env, dropped: [], measurement: { fapp_events: events } };
};
