// Joins capture files into one recording: processes into executions, executions into runs.
import { getOrAdd, groupBy } from '../base/collections.js';
import { Misuse, type MisuseName } from '../protocol/misuse.js';
import { buildTable, type PlacedSeries } from './build-table.js';
import type { CaptureFile } from './capture-file.js';
import type { DeviceClock } from './device-clock.js';
import { metricOf, newRecording, newScope, type Recording, type ScopeData } from './model.js';
import { shareCounts, type Sharers } from './shared-counts.js';
import { joinIntervals } from './stage-intervals.js';
import { sortedByStart } from './table.js';
import { fitSyncPoints, placeTimedCalls } from './timed-calls.js';

interface Execution {
  run: number;
  pass: number;
  files: CaptureFile[];
}

function toExecutions(files: CaptureFile[]): Execution[] {
  const byStart = files.toSorted((a, b) => a.header.process.startedAt.localeCompare(b.header.process.startedAt));
  const runs = groupBy(byStart, ({ path, header: { process } }) =>
    process.position ? `${process.position.session} ${process.position.run}` : path,
  );
  return [...runs.values()].flatMap((filesOfRun, run) =>
    [...groupBy(filesOfRun, ({ header }) => header.process.position?.pass ?? 0)]
      .sort(([a], [b]) => a - b)
      .map(([pass, filesOfPass]) => ({ run, pass, files: filesOfPass })),
  );
}

function placeSeries(recording: Recording, { run, pass, files }: Execution): PlacedSeries[] {
  const starts = files.map(({ header }) => BigInt(header.monotonicStartNs));
  const earliest = starts.reduce((a, b) => (a < b ? a : b));
  return files.flatMap((file, index) => {
    const { pid } = file.header.process;
    const threadIndexes = new Map<number, number>();
    for (const { id, tid, name, named, cpuNs, endedUnseen } of file.threads.values()) {
      threadIndexes.set(id, recording.threads.length);
      recording.threads.push({
        run,
        pass,
        pid,
        tid,
        name,
        named,
        cpuNs,
        cpuIsLowerBound: endedUnseen || !file.isComplete,
        originNs: Number(earliest),
      });
    }
    const startOffsetNs = Number(starts[index] - earliest);
    const parentIndexes = new Map<number, number>();
    for (const [id, { declaration }] of file.scopes) {
      const name = `${declaration.domain}:${declaration.name}`;
      parentIndexes.set(
        id,
        recording.parents.includes(name) ? recording.parents.indexOf(name) : recording.parents.push(name) - 1,
      );
    }
    return file.series.map((series) => ({
      ...series,
      parentIndexes,
      file,
      startOffsetNs,
      threadIndex: threadIndexes.get(series.entry.thread) ?? 0,
    }));
  });
}

function addTally(scope: ScopeData, { tally }: PlacedSeries): void {
  if (!tally) return;
  scope.dropped += tally.dropped;
  scope.thinned += tally.thinned;
  scope.unfinished += tally.unfinished;
  scope.sampledOwnNs += tally.sampledOwnNs;
  scope.sampledOtherNs += tally.sampledOtherNs;
  for (const [name, kind] of Object.entries(Misuse) as [MisuseName, number][]) {
    if (tally.misuses[kind]) scope.misuses.set(name, (scope.misuses.get(name) ?? 0) + tally.misuses[kind]);
  }
}

type ScopeFinder = (series: PlacedSeries) => ScopeData;

/** Each process has its own sync points for a device. */
function addTimedCalls(
  recording: Recording,
  scopeOf: ScopeFinder,
  { run, pass }: Execution,
  used: PlacedSeries[],
): void {
  const fits = new Map<string, DeviceClock>();
  const fitOf = ({ file, entry: { device: id }, device: name = '' }: PlacedSeries): DeviceClock =>
    getOrAdd(fits, `${id} ${file.path}`, () => {
      const syncs = used.filter((other) => other.file === file && other.entry.scope === id);
      const fit = fitSyncPoints(buildTable(newScope(name, 'device'), run, pass, syncs).table);
      const { syncPoints, outliers, driftPpm, errorNs } = fit;
      if (pass === 0) recording.devices.push({ name, run, syncPoints, outliers, driftPpm, errorNs });
      for (const message of fit.doubts.map((doubt) => `The clock of the device ${name} ${doubt}.`)) {
        if (!recording.warnings.some((known) => known.message === message))
          recording.warnings.push({ code: 'device-clock', message });
      }
      return fit;
    });
  for (const [scope, allSeries] of groupBy(
    used.filter(({ entry }) => entry.kind === 'timed'),
    scopeOf,
  )) {
    const { table } = buildTable(scope, run, pass, allSeries);
    let row = 0;
    for (const series of allSeries)
      placeTimedCalls(table, row, (row += series.length), series.device === undefined ? undefined : fitOf(series));
    table.columns.clear();
    scope.tables.push(sortedByStart(table));
  }
}

function addExecution(
  recording: Recording,
  scopeOf: ScopeFinder,
  execution: Execution,
  allSeries: PlacedSeries[],
): void {
  const { run, pass } = execution;
  for (const series of allSeries) addTally(scopeOf(series), series);
  const used = allSeries.filter(({ length }) => length > 0);
  for (const [scope, marks] of groupBy(
    used.filter(({ entry }) => entry.kind === 'mark'),
    scopeOf,
  )) {
    scope.marks.push(sortedByStart(buildTable(scope, run, pass, marks).table));
  }
  const calls = groupBy(
    used.filter(({ entry }) => entry.kind !== 'mark' && entry.kind !== 'timed'),
    scopeOf,
  );
  const built = [...calls].map(([scope, series]) => ({ scope, ...buildTable(scope, run, pass, series) }));
  const byCounters = new Map<string, Sharers[]>();
  for (const [counters, sharers] of built.flatMap((each) => [...each.sharers]))
    getOrAdd(byCounters, counters, () => []).push(sharers);
  for (const sharers of byCounters.values()) shareCounts(sharers);
  for (const { scope, table } of built) {
    const sorted = sortedByStart(table);
    scope.tables.push(scope.kind === 'stage' ? joinIntervals(scope, sorted) : sorted);
  }
  addTimedCalls(recording, scopeOf, execution, used);
}

function isUsed({ tables, marks, dropped, thinned, unfinished, misuses }: ScopeData): boolean {
  return tables.length + marks.length + dropped + thinned + unfinished + misuses.size > 0;
}

export function assemble(files: CaptureFile[]): Recording {
  const recording: Recording = { ...newRecording(), warnings: files.flatMap(({ warnings }) => warnings) };
  const scopes = new Map<string, ScopeData>();
  const scopeOf: ScopeFinder = ({ declaration, device }) => {
    const { kind, domain, name } = declaration;
    const key = JSON.stringify([kind === 'range' ? 'frames' : kind, `${domain}:${name}`, device]);
    return getOrAdd(scopes, key, () => ({ ...newScope(`${domain}:${name}`, kind), device, declared: declaration }));
  };

  const executions = toExecutions(files).map((execution) => ({ execution, series: placeSeries(recording, execution) }));
  // The events of all passes come first, so that no field takes the name of one.
  for (const series of executions.flatMap((each) => each.series)) {
    if (series.length > 0) for (const { name } of series.entry.events) metricOf(scopeOf(series), name, 'event');
  }
  for (const { execution, series } of executions) {
    addExecution(recording, scopeOf, execution, series);
    for (const [{ header, childCpuNs }] of groupBy(execution.files, (file) => file.header.process.pid).values()) {
      const { position, ...described } = header.process;
      if (!position?.pass) recording.processes.push({ ...described, childCpuNs });
    }
  }
  const lists = {
    range: 'scopes',
    frames: 'scopes',
    stage: 'stages',
    gauge: 'gauges',
    device: 'clocks',
    pauses: 'pauses',
  } as const;
  for (const scope of scopes.values())
    if (isUsed(scope) || scope.kind === 'stage') recording[lists[scope.kind]].push(scope);
  return recording;
}
