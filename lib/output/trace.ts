// A recording in the Trace Event format's JSON, which Perfetto opens.
import { withCauseColumns } from '../analysis/paths/cause-columns.js';
import { isStall } from '../analysis/paths/stalls.js';
import { invalid } from '../base/checks.js';
import { getOrAdd } from '../base/collections.js';
import { ascendingOrder } from '../base/order.js';
import { causeOfColumn } from '../protocol/causes.js';
import { labelColumn } from '../protocol/labels.js';
import { STAGE_STATES } from '../protocol/stage-states.js';
import { FAILED_COLUMN, type Portion, type Recording } from '../recording/model.js';
import { hasCalls, type ScopeData } from '../recording/scope-data.js';
import { type CallTable, frameKey, type MarkTable, type Rows } from '../recording/tables.js';
import { printable } from './terminal.js';
import type { Arrows } from './trace-arrows.js';
import { LinkBars } from './trace-links.js';

// Above any id that Linux gives, so that a lane cannot be taken for a thread.
const FIRST_MADE_UP_ID = 2 ** 23;

/** The rows of one table, as the bars that they become. */
interface Bars {
  scope: ScopeData;
  table: Rows & { elapsed: Float64Array; isSpan?: Uint8Array };
  describe(row: number): { name: string; cat?: string; args?: object };
}

interface Lane {
  pid: number;
  tid: number;
  /** The slices of the current portion. */
  slices: { bars: Bars; row: number }[];
  /** The latest end among the slices of earlier portions. */
  drawnUntilNs: number;
}

const microseconds = (ns: number): number => ns / 1000;

function argsOf(table: MarkTable & Partial<CallTable>, row: number): object {
  const counts = [...(table.columns ?? [])]
    .filter(([name, { values }]) => !Number.isNaN(values[row]) && (values[row] > 0 || !causeOfColumn(name)))
    .map(([name, { values, estimates }]) => [estimates?.[row] ? `${name} (estimate)` : name, values[row]] as const);
  if (table.failed?.[row]) counts.push([FAILED_COLUMN, 1]);
  const labels = Object.entries(table.labels?.[row] ?? {}).map(([name, text]) => [labelColumn(name), text] as const);
  return {
    frame: frameKey(table.frame[row], table.frameRest?.[row]),
    ...Object.fromEntries(labels),
    ...Object.fromEntries(counts),
  };
}

class Tracer {
  readonly #lanes = new Map<string, Lane>();
  readonly #pids = new Map<string, number>();
  readonly #takenPids = new Set<number>();
  /** The events that name new processes and lanes, until they are written. */
  readonly #names: object[] = [];
  #madeUpIds = FIRST_MADE_UP_ID;
  #spans = 0;
  readonly #links: LinkBars;

  constructor(
    readonly recording: Recording,
    readonly arrows: Arrows,
  ) {
    this.#links = new LinkBars(recording);
  }

  #pidOf({ run, pass, pid: own }: Recording['threads'][number]): number {
    return getOrAdd(this.#pids, `${run} ${pass} ${own}`, () => {
      // In containers, every run's process may have the same id.
      const pid = own === null || this.#takenPids.has(own) ? this.#madeUpIds++ : own;
      this.#takenPids.add(pid);
      const name = `run ${run}${pass > 0 ? `, pass ${pass}` : ''}`;
      this.#names.push({ ph: 'M', name: 'process_name', pid, args: { name } });
      return pid;
    });
  }

  /** A thread's own lane, or one for a device or a stage in its process. */
  #laneOf(threadIndex: number, name?: string): Lane {
    const thread = this.recording.threads[threadIndex];
    const pid = this.#pidOf(thread);
    return getOrAdd(this.#lanes, name === undefined ? String(threadIndex) : `${pid} ${name}`, () => {
      const tid = name === undefined && pid === thread.pid && thread.tid !== null ? thread.tid : this.#madeUpIds++;
      this.#names.push({ ph: 'M', name: 'thread_name', pid, tid, args: { name: name ?? thread.name } });
      return { pid, tid, slices: [], drawnUntilNs: -Infinity };
    });
  }

  #place(bars: Bars, laneName: (thread: string) => string | undefined): void {
    const { thread, start, elapsed } = bars.table;
    const lanes = new Map<number, Lane>();
    thread.forEach((index, row) => {
      const { name, tid } = this.recording.threads[index];
      if (!Number.isNaN(start[row] + elapsed[row]))
        getOrAdd(lanes, index, () => this.#laneOf(index, laneName(`${name} ${tid}`))).slices.push({ bars, row });
    });
  }

  #placeLinks(scope: ScopeData, calls: CallTable): void {
    const bars = [...calls.start.keys()].flatMap((row) => [...this.#links.of(scope, calls, row)]);
    const table = {
      run: calls.run,
      pass: calls.pass,
      length: bars.length,
      thread: Uint32Array.from(bars, ({ thread }) => thread),
      start: Float64Array.from(bars, ({ start }) => start),
      elapsed: Float64Array.from(bars, ({ elapsed }) => elapsed),
      isSpan: Uint8Array.from(bars, ({ isWait }) => Number(isWait)),
    };
    this.#place({ scope, table, describe: (row) => bars[row].event }, () => undefined);
  }

  /** A lane takes only slices that nest. Spans, and calls that cross another, get asynchronous tracks. */
  *#slicesOf(lane: Lane): Generator<object> {
    const { pid, tid, drawnUntilNs } = lane;
    const slices = lane.slices.splice(0);
    const longestFirst = ascendingOrder(Float64Array.from(slices, ({ bars, row }) => -bars.table.elapsed[row]));
    const openEnds: number[] = [];
    for (const position of ascendingOrder(
      Float64Array.from(longestFirst, (index) => slices[index].bars.table.start[slices[index].row]),
    )) {
      const { bars, row } = slices[longestFirst[position]];
      const { scope, table } = bars;
      const [start, end] = [table.start[row], table.start[row] + table.elapsed[row]];
      const event = { cat: scope.kind, ...bars.describe(row), pid, tid, ts: microseconds(start) };
      while ((openEnds.at(-1) ?? Infinity) <= start) openEnds.pop();
      // A thread's call encloses what was drawn during it. A device's work may cross it.
      const mayCrossEarlier = scope.device !== undefined && start < drawnUntilNs;
      lane.drawnUntilNs = Math.max(lane.drawnUntilNs, end);
      if (table.isSpan?.[row] || end > (openEnds.at(-1) ?? Infinity) || mayCrossEarlier) {
        const id2 = { local: `0x${(++this.#spans).toString(16)}` };
        yield { ...event, ph: 'b', id2 };
        yield { name: event.name, cat: event.cat, pid, tid, ph: 'e', id2, ts: microseconds(end) };
      } else {
        openEnds.push(end);
        yield { ...event, ph: 'X', dur: microseconds(end - start) };
      }
    }
  }

  #instant(scope: ScopeData, table: Rows, row: number): object {
    const { pid, tid } = this.#laneOf(table.thread[row]);
    return { name: scope.name, cat: scope.kind, pid, tid, ts: microseconds(table.start[row]) };
  }

  *#eventsOf({ calls, intervals, pauses, marks, gauges }: Portion): Generator<object> {
    for (const [scope, plain] of calls) {
      const table = withCauseColumns(scope, plain);
      const describe = (row: number) =>
        ({ name: scope.name, args: argsOf(table, row), ...this.arrows.of(scope, table, row) }) as const;
      this.#place({ scope, table, describe }, () => scope.device && `device ${scope.device}`);
      if (table.trails) this.#placeLinks(scope, table);
    }
    for (const [scope, table] of intervals) {
      const describe = (row: number) => ({ name: STAGE_STATES[table.state[row]] }) as const;
      this.#place({ scope, table, describe }, (thread) => `stage ${scope.name} on ${thread}`);
    }
    for (const [scope, table] of pauses)
      this.#place({ scope, table, describe: () => ({ name: scope.name }) }, (thread) => `collector of ${thread}`);
    for (const [scope, table] of marks) {
      for (let row = 0; row < table.length; row++) {
        const arrow = hasCalls(scope) ? undefined : this.arrows.of(scope, table, row);
        // Perfetto starts no arrow at an instant, but it does at a slice without length.
        const shape = arrow ? { ph: 'X', dur: 0, ...arrow } : { ph: 'i', s: 't' };
        yield { ...this.#instant(scope, table, row), ...shape, args: argsOf(table, row) };
      }
    }
    for (const [scope, table] of gauges) {
      const units = scope.declared?.units?.length ? scope.declared.units : 'value';
      for (let row = 0; row < table.length; row++)
        if (Number.isFinite(table.value[row]))
          yield { ...this.#instant(scope, table, row), ph: 'C', args: { [units]: table.value[row] } };
    }
    yield* this.#names.splice(0);
    for (const lane of this.#lanes.values()) if (lane.slices.length > 0) yield* this.#slicesOf(lane);
  }

  *#stalls(): Generator<object> {
    const { threads, stalls } = this.recording;
    for (const { thread, start, elapsed, cause } of stalls.filter(isStall)) {
      const { pid, tid } = this.#laneOf(thread, `event loop of ${threads[thread].name} ${threads[thread].tid}`);
      yield {
        name: 'framescope:stall',
        cat: 'stalls',
        ph: 'X',
        pid,
        tid,
        ts: microseconds(start),
        dur: microseconds(elapsed),
        args: { cause },
      };
    }
    yield* this.#names.splice(0);
  }

  *events(): Generator<object> {
    const { scopes, stages, gauges, collectors } = this.recording;
    for (const portion of this.recording.read([...scopes, ...stages, ...gauges, ...collectors]))
      yield* this.#eventsOf(portion);
    yield* this.#stalls();
  }
}

function* lines(recording: Recording, arrows: Arrows): Generator<string> {
  yield '{"displayTimeUnit":"ns","traceEvents":[';
  let separator = '';
  for (const event of new Tracer(recording, arrows).events()) {
    yield separator + printable(JSON.stringify(event));
    separator = ',';
  }
  yield ']}';
}

export function traceLines(recording: Recording, arrows: Arrows): Generator<string> {
  const lacksStarts = ({ calls }: Portion): boolean =>
    [...calls.values()].every(({ start }) => start.every(Number.isNaN));
  // Only a CSV file has no processes. It is already in memory, so this extra read is cheap.
  if (recording.processes.length === 0 && !recording.window && [...recording.read(recording.scopes)].every(lacksStarts))
    throw invalid('A trace needs to know when each call began. Give the CSV file a column named start.');
  return lines(recording, arrows);
}
