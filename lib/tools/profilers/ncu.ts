import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Adapter, RunPlan } from './adapter.js';
import { literalOutput } from './nsys-report.js';
import { whyNcuCannotProfile } from './trials.js';

const OPTIONS = {
  single: ['--set', 'basic', '--launch-count', '1'],
  simple: ['--set', 'basic', '--launch-count', '5'],
  standard: ['--set', 'full', '--launch-count', '1'],
  detailed: ['--set', 'full', '--nvtx'],
};

export const planNcu: Adapter = (level, extra) => {
  const options = ['--target-processes', 'all', ...OPTIONS[level]];
  const run: RunPlan = {
    event: level,
    prefix: ({ raw }) => ['ncu', '-o', literalOutput(join(raw, 'profile')), ...options, ...extra],
    reports({ name, raw, reports }) {
      // Newer versions compress it.
      const report = [join(raw, 'profile.ncu-repz')].find(existsSync) ?? join(raw, 'profile.ncu-rep');
      return [
        {
          kind: 'summary_text',
          format: 'text',
          path: join(reports, `ncu_import_${name}.txt`),
          command: ['ncu', '--import', report, '--page', 'details'],
        },
        { kind: 'ncu_report', path: report },
        {
          kind: 'ncu_raw_csv',
          format: 'csv',
          path: join(raw, 'profile_raw.csv'),
          // In nanoseconds and bytes, as BenchKit reads it. Otherwise ncu picks a unit for each column.
          command: ['ncu', '--import', report, '--page', 'raw', '--csv', '--print-units', 'base', '--print-fp'],
        },
      ];
    },
  };
  return { runs: [run], dropped: [], measurement: { ncu_options: options }, whyFailed: whyNcuCannotProfile };
};
