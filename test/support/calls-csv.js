// Recordings made up in CSV, for tests of the analysis whose numbers must be exact.
import Papa from 'papaparse';
import { report } from '../../lib/analysis.ts';

const isTime = (name) => name === 'start' || name === 'elapsed' || name.startsWith('cause:');

/** Each call is an object of columns, with its times in milliseconds. Returns the file's path. */
export function writeCalls(project, calls, name = 'calls.csv') {
  const fields = [...new Set(calls.flatMap(Object.keys))];
  const data = calls.map((call) =>
    fields.map((field) => (isTime(field) ? Math.round(1e6 * (call[field] ?? 0)) : call[field])),
  );
  return project.path(project.write(name, Papa.unparse({ fields, data })));
}

export const reportOfCalls = (project, calls, options) => report(writeCalls(project, calls), options);

/** Calls 100 ms apart that run for 5 ms. `extraOf` gives a frame's further milliseconds by cause. */
export function framesWith(count, extraOf, shared = {}) {
  return Array.from({ length: count }, (_, frame) => {
    const { cpu = 0, ...waits } = extraOf(frame) || {};
    const parts = Object.entries({ cpu: 5 + cpu, gc: 0, sleep: 0, 'run-queue': 0, ...waits });
    const elapsed = parts.reduce((sum, [, ms]) => sum + ms, 0);
    const causes = Object.fromEntries(parts.map(([cause, ms]) => [`cause:${cause}`, ms]));
    return { scope: 'f', frame, start: 100 * frame, elapsed, ...causes, ...shared };
  });
}
