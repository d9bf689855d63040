// The entries of a metadata block. Fields that a later framescope adds are ignored.
import * as v from 'valibot';

const count = v.pipe(v.number(), v.integer(), v.minValue(0));

const captureEntry = v.object({
  type: v.literal('capture'),
  monotonicStartNs: v.pipe(v.string(), v.digits(), v.maxLength(20)),
  process: v.object({
    pid: count,
    command: v.array(v.string()),
    cpu: v.string(),
    cores: count,
    arch: v.string(),
    kernel: v.string(),
    node: v.string(),
    startedAt: v.string(),
    position: v.optional(v.object({ session: v.string(), run: count, pass: count })),
  }),
});

const scopeEntry = v.object({
  type: v.literal('scope'),
  id: count,
  declaration: v.object({
    kind: v.picklist(['range', 'frames', 'stage', 'gauge', 'device', 'pauses']),
    domain: v.string(),
    name: v.string(),
    fields: v.optional(v.pipe(v.array(v.string()), v.maxLength(16)), []),
    group: v.optional(v.string()),
    units: v.optional(v.string()),
    info: v.optional(v.string()),
    parent: v.optional(v.string()),
  }),
});

const eventStatus = v.object({
  name: v.string(),
  source: v.string(),
  reason: v.optional(v.string()),
  approximate: v.optional(v.string()),
  userOnly: v.optional(v.boolean()),
});

const seriesEntry = v.object({
  type: v.literal('series'),
  id: count,
  scope: count,
  device: count,
  thread: count,
  kind: v.picklist(['sync', 'async', 'mark', 'stage', 'timed']),
  threads: v.picklist(['self', 'process']),
  origins: v.boolean(),
  passes: v.pipe(count, v.maxValue(64)),
  events: v.pipe(v.array(eventStatus), v.maxLength(64)),
});

const tallyEntry = v.object({
  type: v.literal('tally'),
  series: count,
  dropped: count,
  thinned: count,
  unfinished: count,
  misuses: v.array(count),
  sampledOwnNs: count,
  sampledOtherNs: count,
});

const threadEntry = v.object({
  type: v.literal('thread'),
  id: count,
  tid: count,
  name: v.string(),
  named: v.boolean(),
  cpuNs: count,
  endedUnseen: v.boolean(),
});

const childrenEntry = v.object({ type: v.literal('children'), cpuNs: count });

const warningEntry = v.object({ type: v.literal('warning'), code: v.string(), message: v.string() });

const entry = v.variant('type', [
  captureEntry,
  scopeEntry,
  seriesEntry,
  tallyEntry,
  threadEntry,
  childrenEntry,
  warningEntry,
]);
const entries = v.array(entry);

export type Entry = v.InferOutput<typeof entry>;
export type EntryOf<Type extends Entry['type']> = Extract<Entry, { type: Type }>;

export function parseEntries(payload: Buffer): Entry[] {
  return v.parse(entries, JSON.parse(payload.toString()), { abortEarly: true });
}
