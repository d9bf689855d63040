// Recordings that tests draw, so that a rule meets exact times and needs no clock. Times are in milliseconds.
import { report } from '../../lib/analysis.ts';
import { CAUSES } from '../../lib/protocol/causes.ts';
import { encodeBlock, encodeFileStart, encodeJsonBlock } from '../../lib/protocol/encode-blocks.ts';
import { BlockType, KeyEncoding, LoadFigure, MemoryFigure, RecordFlag } from '../../lib/protocol/format.ts';
import { LINK_KINDS, LinkPart, TrailerPart } from '../../lib/protocol/links.ts';
import { ByteWriter } from '../../lib/recording/black-box/byte-writer.ts';

export const [MAIN, WORKER] = [100, 101];
const ns = (ms) => Math.round(1e6 * ms);
const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);

/** The pieces of a span follow one another. One with `at` begins then, counted from the span's start. */
export const own = (ms, { cause = 'cpu', ...more } = {}) => ({
  kind: 'code',
  ran: ms,
  causes: { [cause]: ms },
  ...more,
});
export const wait = (kind, text, ms, more = {}) => ({ kind, text, ran: ms, ...more });
export const timer = (ms, more) => wait('timer', '', ms, more);
export const job = (name, ms, more) => wait('job', name, ms, more);
export const nested = (call, pieces, more) => ({ kind: 'call', call, pieces, ...more });
export const task = (pieces, more) => ({ kind: 'task', tid: WORKER, pieces: [{ kind: 'call', pieces }], ...more });

/** `index` is the call's among those of its scope and thread. */
export const ref = (scope, index, tid = MAIN) => ({ scope, index, tid });
export const span = (scope, index, start, pieces, more) => ({ kind: 'async', scope, index, start, pieces, ...more });
export const call = (scope, index, start, causes, more) => ({ kind: 'sync', scope, index, start, causes, ...more });
export const stall = (start, elapsed, more) => ({ kind: 'stall', scope: 'stall', index: 0, start, elapsed, ...more });

/** Gives each piece its times, and lists it after those inside it. */
function laidOut(pieces, from) {
  let reached = from;
  const placed = pieces.map(({ at = reached, queued = 0, held = 0, ...piece }) => {
    const inner = laidOut(piece.pieces ?? [], at + queued);
    const ran = piece.ran ?? Math.max(...inner.map(({ end }) => end)) - at - queued;
    reached = at + queued + ran + held;
    const causes = piece.causes ?? (held ? { 'event-loop': held } : {});
    return [...inner, { ...piece, at, queued, ran, held, causes, inner: inner.length, end: reached }];
  });
  return placed.sort((a, b) => a.at(-1).end - b.at(-1).end).flat();
}

function putLink(out, { kind, at, queued, ran, held, causes, tid, text, inner, awake, ...link }, idOf) {
  const other = link.call ?? link.behind;
  const has = { thread: tid, call: other, text, inner, awake };
  out.varint(LINK_KINDS.indexOf(kind)).varint(sum(Object.entries(has).map(([part, is]) => (is ? LinkPart[part] : 0))));
  for (const ms of [at, queued, ran, held]) out.varint(ns(ms));
  out.varint(sum(CAUSES.map((cause, bit) => (causes[cause] ? 1 << bit : 0))));
  for (const cause of CAUSES) if (causes[cause]) out.varint(ns(causes[cause]));
  if (tid) out.varint(tid);
  if (other) out.varint(idOf(other.scope)).varint(other.tid).varint(other.index);
  if (text) out.sized(Buffer.from(text));
  if (inner) out.varint(inner);
  if (awake) out.varint(ns(awake));
}

function encodeRecord({ kind, index, pieces, causes = {}, parent, label, chain, ...more }, idOf) {
  const out = new ByteWriter();
  const { callJumps, parentChanges, hasCauses, hasTrailer } = RecordFlag;
  if (kind === 'stall') {
    const { elapsed, cause = 'cpu', inSpans = 0 } = more;
    out.raw([KeyEncoding.callIndex]).varint(0).varint(0);
    for (const value of [0, ns(elapsed), CAUSES.indexOf(cause), 1, 0, ns(inSpans)]) out.varint(2 + 2 * value);
    return out.toBytes();
  }
  const links = laidOut(pieces ?? [], 0);
  const elapsed = pieces ? links.at(-1).end + (more.skew ?? 0) : sum(Object.values(causes));
  out.raw([callJumps | parentChanges | hasCauses | hasTrailer]).difference(index);
  out
    .varint(parent ? idOf(parent) : 0)
    .varint(0)
    .varint(ns(elapsed));
  const others = CAUSES.slice(1);
  out.raw([sum(others.map((cause, bit) => (causes[cause] ? 1 << bit : 0)))]);
  for (const cause of others) if (causes[cause]) out.varint(ns(causes[cause]));
  out.varint(TrailerPart.chain | TrailerPart.labels | (pieces ? TrailerPart.links : 0));
  out.varint(chain ?? 0).sized(Buffer.from(label ?? ''));
  const stored = new ByteWriter();
  for (const link of links) putLink(stored, link, idOf);
  return (pieces ? out.sized(stored.toBytes()) : out).toBytes();
}

const PROCESS = {
  pid: MAIN,
  command: ['node'],
  cpu: '',
  cores: 1,
  arch: '',
  kernel: '',
  node: '',
  startedAt: new Date(0).toISOString(),
};

const LOOK_MS = 250;
const FIRST_HELPER = 200;

/** Enough of the pool's threads for the busiest phase. */
const helpersIn = (phases) =>
  Array.from({ length: Math.max(0, ...phases.map(({ helpers = [] }) => helpers.length)) }, (_, index) => ({
    type: 'thread',
    id: FIRST_HELPER + index,
    tid: FIRST_HELPER + index,
    name: 'libuv-worker',
    named: false,
    endedUnseen: false,
  }));

/**
 * A phase lasts `ms`. It has the shares of a core that the `main` thread, the `worker` and each of the `helpers` use,
 * the cores that `others` take, and any figure of a load block.
 */
function looksOf(phases) {
  let reachedMs = 0;
  return phases.flatMap(({ ms, main = 0, worker = 0, helpers = [], others = 0, ...figures }) =>
    Array.from({ length: ms / LOOK_MS }, () => {
      reachedMs += LOOK_MS;
      const block = (type, pairs) => {
        const out = new ByteWriter().varint(ns(reachedMs)).varint(ns(LOOK_MS));
        for (const [number, mean] of pairs) out.varint(number).varint(ns(mean * LOOK_MS));
        return encodeBlock(type, out.toBytes());
      };
      const threads = [[MAIN, main], [WORKER, worker], ...helpers.map((share, index) => [FIRST_HELPER + index, share])];
      const idle = Math.max(0, figures.cpus - others - sum(threads.map(([, share]) => share)));
      const load = Object.entries({ idle, sleptUntilTimer: 0, ...figures }).filter(([, mean]) => mean !== undefined);
      return [
        block(BlockType.threadTimes, threads),
        block(
          BlockType.load,
          load.map(([name, mean]) => [LoadFigure[name], mean]),
        ),
      ];
    }).flat(),
  );
}

/** A look has its time `at` and its `cpuTime` in milliseconds, and its other figures in MB. */
function encodeMemoryLook({ at, cpuTime = at, collectedAt, ...megabytes }) {
  const out = new ByteWriter()
    .varint(ns(at))
    .varint(MemoryFigure.cpuTime)
    .varint(Math.round(1000 * cpuTime));
  if (collectedAt !== undefined) out.varint(MemoryFigure.collectedAt).varint(Math.round(1000 * collectedAt));
  for (const [name, size] of Object.entries(megabytes))
    out.varint(MemoryFigure[name]).varint(Math.round(size / 1.024e-3));
  return encodeBlock(BlockType.memory, out.toBytes());
}

/** Its scopes are in the domain `m`, and have the label `file` unless `declarations` say otherwise. Returns the file's path. */
export function writeTimeline(project, records, { declarations = {}, notes = [], phases = [], memory = [] } = {}) {
  const scopes = [...new Set(records.map(({ scope }) => scope))];
  const idOf = (scope) => scopes.indexOf(scope) + 1;
  const keyOf = ({ scope, kind, tid = MAIN }) => JSON.stringify([scope, kind, tid]);
  const series = [...new Set(records.map(keyOf))];
  const sees = ['causes', 'collector', 'scheduler', 'loop', 'jobs'];
  const entries = [
    { type: 'capture', version: 3, monotonicStartNs: '0', process: PROCESS },
    ...[MAIN, WORKER].map((tid) => ({
      type: 'thread',
      id: tid,
      tid,
      name: 'filter',
      named: tid === WORKER,
      endedUnseen: false,
    })),
    ...scopes.map((name) => ({
      type: 'scope',
      id: idOf(name),
      declaration: {
        kind: name === 'stall' ? 'stalls' : 'frames',
        domain: 'm',
        name,
        labels: ['file'],
        ...declarations[name],
      },
    })),
    ...helpersIn(phases),
    ...notes,
    ...series.map((key, id) => {
      const [scope, kind, thread] = JSON.parse(key);
      return {
        type: 'series',
        id,
        scope: idOf(scope),
        device: 0,
        thread,
        kind,
        threads: 'self',
        origins: false,
        passes: 1,
        events: [],
        sees,
      };
    }),
  ];
  const batch = new ByteWriter().varint(0);
  for (const record of records.toSorted((a, b) => a.start - b.start))
    batch
      .varint(series.indexOf(keyOf(record)))
      .varint(1)
      .difference(ns(record.start))
      .sized(encodeRecord(record, idOf));
  const blocks = [
    encodeJsonBlock(BlockType.metadata, entries),
    encodeBlock(BlockType.batch, batch.toBytes()),
    ...looksOf(phases),
    ...memory.map(encodeMemoryLook),
    encodeJsonBlock(BlockType.end, {
      durationNs: ns(sum(phases.map(({ ms }) => ms)) || Math.max(...records.map(({ start }) => start)) + 1000),
    }),
  ];
  return project.path(project.write('drawn.fscope', Buffer.concat([encodeFileStart(), ...blocks])));
}

export const reportOfTimeline = (project, records, options, more) =>
  report(writeTimeline(project, records, more), options);

/** Spans that begin a second apart. `piecesOf` gives each one's pieces. */
export const spansOf = (scope, count, piecesOf) =>
  Array.from({ length: count }, (_, index) => span(scope, index, 1000 * index, piecesOf(index)));
