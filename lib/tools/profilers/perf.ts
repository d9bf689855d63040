// perf counts in one run, and samples in another, so that sampling does not add to the counts.
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { groupBy } from '../../base/collections.js';
import { attempt } from '../../base/errors.js';
import { findGenericEvent } from '../../protocol/generic-events.js';
import { eventsOfLevel, LEVELS } from '../../protocol/levels.js';
import { ask, isOnPath } from '../launch/programs.js';
import { shield } from '../launch/signals.js';
import type { Adapter, ReportPlan, RunPlan } from './adapter.js';
import { PERF_RECORD, perfOffers, whyPerfCannotSample, whyRefused } from './trials.js';

const SAMPLED_EVENTS = ['cycles', 'instructions', 'cache-misses', 'branch-misses'];

function whyNotCounted(event: string): string | undefined {
  if (!isOnPath('perf')) return undefined;
  const { ok, text } = ask(['perf', 'stat', '-x,', '-e', event, '--', 'true']);
  if (!ok) return whyRefused('perf', text);
  if (text.split('\n').every((line) => line.startsWith('<not supported>'))) return 'this machine has no such counter';
  // perf narrows a refused event to user space, where this one would be a false 0.
  return findGenericEvent(event)?.needsKernel && text.includes(`${event}:u`)
    ? 'kernel.perf_event_paranoid hides it. Set that to 1'
    : undefined;
}

function lastWords(events: string[], raw: string, extra: string[]): string[] {
  return ['-e', events.join(), '-o', join(raw, 'perf.data'), ...extra, '--'];
}

const statusFileIn = (raw: string): string => join(raw, 'status');

function countingRun(events: string[], extra: string[]): RunPlan {
  const quiet = !isOnPath('perf') || perfOffers('stat', '--quiet') ? ['--quiet'] : [];
  return {
    event: events.join(),
    prefix: ({ raw }) => [
      'perf',
      'stat',
      'record',
      ...quiet,
      ...lastWords(events, raw, extra),
      ...shield(statusFileIn(raw)),
    ],
    // perf stat ends with 0 if its command ends before perf has begun to wait for it.
    takeStatus({ raw }) {
      const status = attempt(() => Number(readFileSync(statusFileIn(raw), 'utf8')));
      rmSync(statusFileIn(raw), { force: true });
      return status;
    },
    reports({ name, raw, reports }) {
      const report = (...format: string[]): Pick<ReportPlan, 'command' | 'output'> => ({
        command: ['perf', 'stat', ...format, 'report', '-i', join(raw, 'perf.data')],
        output: 'stderr',
      });
      return [
        { kind: 'summary_text', format: 'text', path: join(reports, `perf_stat_${name}.txt`), ...report() },
        { kind: 'summary_csv', format: 'csv', path: join(reports, `perf_stat_${name}.csv`), ...report('-x,') },
      ];
    },
  };
}

function samplingRun(events: string[], extra: string[]): RunPlan {
  return {
    event: events.join(),
    prefix: ({ raw }) => [
      ...PERF_RECORD,
      '--quiet',
      '-g',
      '--switch-events',
      ...lastWords(events, raw, extra),
      ...shield(),
    ],
    // perf report has no CSV.
    reports: ({ name, raw, reports }) => [
      {
        kind: 'summary_text',
        path: join(reports, `perf_report_${name}.txt`),
        command: ['perf', 'report', '--stdio', '--no-children', '-g', 'none', '-i', join(raw, 'perf.data')],
      },
    ],
  };
}

export const planPerf: Adapter = (level, extra) => {
  const depth = LEVELS.indexOf(level);
  const byRefusal = groupBy(eventsOfLevel(level).filter(findGenericEvent), whyNotCounted);
  const counted = byRefusal.get(undefined) ?? [];
  const dropped = [...byRefusal].flatMap(([reason, events]) =>
    reason === undefined ? [] : `${events.join(', ')}: ${reason}`,
  );
  const runs = counted.length > 0 ? [countingRun(counted, extra)] : [];
  const refusal = depth >= 2 && isOnPath('perf') ? whyPerfCannotSample() : undefined;
  if (refusal) dropped.push(`sampling and context switches: ${refusal}`);
  else if (depth >= 2)
    runs.push(
      samplingRun(
        ['cpu-clock', ...(depth > 2 ? SAMPLED_EVENTS.filter((event) => counted.includes(event)) : [])],
        extra,
      ),
    );
  // With everything refused, the command still runs.
  return {
    runs: runs.length > 0 ? runs : [{ event: '', prefix: () => [], reports: () => [] }],
    dropped,
    measurement: { perf_events: counted },
  };
};
