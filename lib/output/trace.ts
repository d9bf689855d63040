// A recording in the Trace Event format's JSON, which Perfetto opens.
import { getOrAdd } from '../base/collections.js';
import { ascendingOrder } from '../base/order.js';
import { STAGE_STATES } from '../protocol/stage-states.js';
import { type CallTable, frameKey, type Recording, type ScopeData } from '../recording/model.js';

// Above any id that Linux gives, so that a lane cannot be taken for a thread.
const FIRST_MADE_UP_ID = 2 ** 23;

interface Lane {
  pid: number;
  tid: number;
  name: string;
  slices: { scope: ScopeData; table: CallTable; row: number }[];
}

const microseconds = (ns: number): number => ns / 1000;

function argsOf(table: CallTable, row: number): object {
  const counts = [...table.columns]
    .filter(([, { values }]) => !Number.isNaN(values[row]))
    .map(([name, { values, estimates }]) => [estimates?.[row] ? `${name} (estimate)` : name, values[row]] as const);
  return { frame: frameKey(table.frame[row], table.frameRest?.[row]), ...Object.fromEntries(counts) };
}

class Tracer {
  readonly #lanes = new Map<string, Lane>();
  readonly #pids = new Map<string, { pid: number; name: string }>();
  #madeUpIds = FIRST_MADE_UP_ID;
  #spans = 0;

  constructor(readonly recording: Recording) {}

  /** A thread's own lane, or one for a device or a stage in its process. */
  laneOf(threadIndex: number, name?: string): Lane {
    const thread = this.recording.threads[threadIndex];
    const { pid } = getOrAdd(this.#pids, `${thread.run} ${thread.pass} ${thread.pid}`, () => ({
      // In containers, every run's process may have the same id.
      pid:
        thread.pid === null || [...this.#pids.values()].some((other) => other.pid === thread.pid)
          ? this.#madeUpIds++
          : thread.pid,
      name: `run ${thread.run}${thread.pass > 0 ? `, pass ${thread.pass}` : ''}`,
    }));
    return getOrAdd(this.#lanes, name === undefined ? String(threadIndex) : `${pid} ${name}`, () => ({
      pid,
      tid: name === undefined && pid === thread.pid && thread.tid !== null ? thread.tid : this.#madeUpIds++,
      name: name ?? thread.name,
      slices: [],
    }));
  }

  place(scopes: ScopeData[], laneName: (scope: ScopeData, thread: string) => string | undefined): void {
    for (const scope of scopes) {
      const lanes = new Map<number, Lane>();
      for (const table of scope.tables) {
        table.thread.forEach((index, row) => {
          const { name, tid } = this.recording.threads[index];
          if (!Number.isNaN(table.start[row] + table.elapsed[row]))
            getOrAdd(lanes, index, () => this.laneOf(index, laneName(scope, `${name} ${tid}`))).slices.push({
              scope,
              table,
              row,
            });
        });
      }
    }
  }

  /** A lane takes only slices that nest. Spans, and calls that cross another, get asynchronous tracks. */
  *#slicesOf({ pid, tid, slices }: Lane): Generator<object> {
    const longestFirst = ascendingOrder(Float64Array.from(slices, ({ table, row }) => -table.elapsed[row]));
    const openEnds: number[] = [];
    for (const position of ascendingOrder(
      Float64Array.from(longestFirst, (index) => slices[index].table.start[slices[index].row]),
    )) {
      const { scope, table, row } = slices[longestFirst[position]];
      const [start, end] = [table.start[row], table.start[row] + table.elapsed[row]];
      const named =
        scope.kind === 'stage'
          ? { name: STAGE_STATES[table.frame[row]] }
          : { name: scope.name, args: scope.kind === 'pauses' ? undefined : argsOf(table, row) };
      const event = { ...named, cat: scope.kind, pid, tid, ts: microseconds(start) };
      while ((openEnds.at(-1) ?? Infinity) <= start) openEnds.pop();
      if (table.isSpan?.[row] || end > (openEnds.at(-1) ?? Infinity)) {
        const id2 = { local: `0x${(++this.#spans).toString(16)}` };
        yield { ...event, ph: 'b', id2 };
        yield { ...event, ph: 'e', id2, ts: microseconds(end), args: undefined };
      } else {
        openEnds.push(end);
        yield { ...event, ph: 'X', dur: microseconds(end - start) };
      }
    }
  }

  *#marksOf(scope: ScopeData): Generator<object> {
    for (const table of scope.marks) {
      for (let row = 0; row < table.length; row++) {
        const { pid, tid } = this.laneOf(table.thread[row]);
        const event = { name: scope.name, cat: scope.kind, pid, tid, ts: microseconds(table.start[row]) };
        if (scope.kind !== 'gauge') yield { ...event, ph: 'i', s: 't', args: argsOf(table, row) };
        else if (Number.isFinite(table.frame[row]))
          yield {
            ...event,
            ph: 'C',
            args: { [scope.declared?.units?.length ? scope.declared.units : 'value']: table.frame[row] },
          };
      }
    }
  }

  *events(): Generator<object> {
    const { scopes, stages, pauses, gauges } = this.recording;
    this.place(scopes, ({ device }) => device && `device ${device}`);
    this.place(stages, ({ name }, thread) => `stage ${name} on ${thread}`);
    this.place(pauses, (_, thread) => `collector of ${thread}`);
    for (const scope of [...scopes, ...gauges]) yield* this.#marksOf(scope);
    for (const { pid, name } of this.#pids.values()) yield { ph: 'M', name: 'process_name', pid, args: { name } };
    for (const lane of this.#lanes.values()) {
      yield { ph: 'M', name: 'thread_name', pid: lane.pid, tid: lane.tid, args: { name: lane.name } };
      yield* this.#slicesOf(lane);
    }
  }
}

export function* traceLines(recording: Recording): Generator<string> {
  yield '{"displayTimeUnit":"ns","traceEvents":[';
  let separator = '';
  for (const event of new Tracer(recording).events()) {
    yield separator + JSON.stringify(event);
    separator = ',';
  }
  yield ']}';
}
