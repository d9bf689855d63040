// The entries of a metadata block. Fields that a later framescope adds are ignored.
import * as v from 'valibot';
import { shown } from '../base/checks.js';
import { maskStored } from '../base/secrets.js';
import { MAX_EVENTS } from '../protocol/events.js';
import { MAX_STEPS } from '../protocol/journeys.js';
import { MAX_LABELS } from '../protocol/labels.js';
import { LABEL_ROLES } from '../protocol/meaning.js';
import { ALLOCATOR_STATES } from '../protocol/memory.js';
import { CHILD_STATES, WRAP_STATES } from '../protocol/notes.js';
import { MAKERS } from '../protocol/scope-names.js';

export const count = v.pipe(v.number(), v.integer(), v.minValue(0));

const SCOPE_KINDS = ['range', 'frames', 'stage', 'gauge', 'device', 'pauses', 'stalls'] as const;
const SERIES_KINDS = ['sync', 'async', 'mark', 'stage', 'timed', 'stall'] as const;

const command = v.pipe(
  v.array(v.string()),
  v.transform((words) => maskStored(words)),
);

const milliseconds = v.pipe(v.number(), v.gtValue(0));
const budgetMs = v.optional(milliseconds);

const meaning = v.object({
  noun: v.optional(v.string()),
  roles: v.optional(v.record(v.string(), v.fallback(v.picklist(LABEL_ROLES), 'detail'))),
  sizes: v.optional(v.array(v.string())),
  isIncidental: v.optional(v.boolean()),
});

const captureEntry = v.object({
  type: v.literal('capture'),
  version: v.optional(count),
  monotonicStartNs: v.pipe(v.string(), v.digits(), v.maxLength(20)),
  process: v.object({
    pid: count,
    parentPid: v.optional(count),
    command,
    cpu: v.string(),
    cores: count,
    arch: v.string(),
    kernel: v.string(),
    node: v.string(),
    startedAt: v.string(),
    instance: v.optional(v.object({ realm: v.string(), startTime: v.string() })),
    position: v.optional(
      v.object({
        session: v.string(),
        run: count,
        pass: count,
        comparison: v.optional(v.object({ id: v.string(), together: v.boolean() })),
      }),
    ),
    library: v.optional(v.string()),
  }),
  blackBox: v.optional(v.string()),
  part: v.optional(v.object({ number: count, fromNs: count })),
  savedAtNs: v.optional(count),
});

const scopeEntry = v.object({
  type: v.literal('scope'),
  id: count,
  declaration: v.object({
    kind: v.picklist(SCOPE_KINDS),
    domain: v.string(),
    name: v.string(),
    fields: v.optional(v.pipe(v.array(v.string()), v.maxLength(16)), []),
    labels: v.optional(v.pipe(v.array(v.string()), v.maxLength(MAX_LABELS)), []),
    madeBy: v.optional(v.picklist(MAKERS)),
    group: v.optional(v.string()),
    units: v.optional(v.string()),
    info: v.optional(v.string()),
    parent: v.optional(v.string()),
    budgetMs,
    everyMs: v.optional(milliseconds),
    meaning: v.optional(meaning),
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
  kind: v.picklist(SERIES_KINDS),
  threads: v.picklist(['self', 'process']),
  origins: v.boolean(),
  passes: v.pipe(count, v.maxValue(64)),
  events: v.pipe(v.array(eventStatus), v.maxLength(MAX_EVENTS)),
  sees: v.optional(v.array(v.string()), []),
});

const threadEntry = v.object({
  type: v.literal('thread'),
  id: count,
  tid: count,
  name: v.string(),
  named: v.boolean(),
  endedUnseen: v.boolean(),
  inChild: v.optional(
    v.object({ pid: count, child: count, program: v.string(), kernelNs: count, peakBytes: v.optional(count) }),
  ),
});

const childrenEntry = v.object({ type: v.literal('children'), cpuNs: count });

const usageEntry = v.object({
  type: v.literal('usage'),
  of: v.picklist(['capture', 'command']),
  elapsedNs: count,
  cpuNs: count,
  peakBytes: v.optional(count),
});

const warningEntry = v.object({ type: v.literal('warning'), code: v.string(), message: v.string() });

const journeyEntry = v.object({
  type: v.literal('journey'),
  declaration: v.object({
    domain: v.string(),
    name: v.string(),
    steps: v.pipe(v.array(v.string()), v.minLength(2), v.maxLength(MAX_STEPS)),
    isInferred: v.optional(v.boolean()),
    budgetMs,
  }),
});

const limitsEntry = v.object({ type: v.literal('limits'), quotaMillicores: count, poolThreads: count });

const samplerEntry = v.object({
  type: v.literal('sampler'),
  frequency: count,
  lost: count,
  byPerf: count,
  byTimer: count,
  unsampled: count,
  sleepsUnseen: count,
  sleepsError: v.optional(v.string(), ''),
  isKernelHidden: v.boolean(),
  areThreadsHidden: v.optional(v.boolean(), false),
  samplesAllocations: v.optional(v.boolean()),
  allocationsProblem: v.optional(v.string()),
});

const stacksEntry = v.object({
  type: v.literal('stacks'),
  modules: v.array(v.object({ path: v.string(), buildId: v.string(), holdsV8: v.boolean() })),
  functions: v.array(v.union([v.string(), v.tuple([count, count, count])])),
  stacks: v.array(count),
});

// The map is the program's, and is checked only when it is used. A bad one must not cost the recording.
const sourceMapEntry = v.object({ type: v.literal('sourceMap'), script: v.string(), map: v.unknown() });

const childEntry = v.object({
  type: v.literal('child'),
  id: v.string(),
  pid: count,
  command: v.optional(command),
  stage: v.optional(v.string()),
  cpuNs: v.nullable(count),
  cpuIsLowerBound: v.boolean(),
  state: v.optional(v.picklist(CHILD_STATES)),
  startedAtMs: v.optional(count),
  elapsedNs: count,
  loopBusyNs: count,
  pipedBytes: count,
  unread: v.optional(v.array(count)),
  speed: v.optional(v.number()),
});

const blockedEntry = v.object({
  type: v.literal('blocked'),
  pid: count,
  descriptor: count,
  ns: count,
  isStill: v.boolean(),
});

const codecEntry = v.object({
  type: v.literal('codec'),
  scope: v.string(),
  name: v.string(),
  isHeldToOneThread: v.boolean(),
  delays: v.optional(v.boolean()),
  advice: v.optional(v.string()),
});

const leverEntry = v.object({
  type: v.literal('lever'),
  component: v.string(),
  setting: v.string(),
  value: v.string(),
  better: v.string(),
  addsThreads: v.optional(v.boolean()),
  leaves: v.optional(v.pipe(v.number(), v.gtValue(0), v.maxValue(1))),
  saves: v.optional(
    v.object({ scope: v.string(), labels: v.record(v.string(), v.string()), field: v.string(), ns: count }),
  ),
});

const callSite = v.object({ name: v.string(), file: v.string(), line: count });
const callerEntry = v.object({ type: v.literal('caller'), of: v.string(), stack: v.array(callSite) });

const allocatorEntry = v.object({
  type: v.literal('allocator'),
  state: v.picklist(ALLOCATOR_STATES),
  isTuned: v.boolean(),
});

const backlogEntry = v.object({
  type: v.literal('backlog'),
  id: v.string(),
  name: v.string(),
  method: v.picklist(['write', 'push']),
  bytes: count,
  ignored: count,
  caller: v.optional(callSite),
});

const aliveEntry = v.object({ type: v.literal('alive'), id: v.string(), kind: v.string(), freedBy: v.string(), count });

const wrapEntry = v.object({
  type: v.literal('wrap'),
  target: v.string(),
  scope: v.string(),
  state: v.picklist(WRAP_STATES),
});

const entry = v.variant('type', [
  captureEntry,
  v.object({ type: v.literal('death') }),
  scopeEntry,
  seriesEntry,
  threadEntry,
  childrenEntry,
  usageEntry,
  warningEntry,
  journeyEntry,
  limitsEntry,
  samplerEntry,
  stacksEntry,
  sourceMapEntry,
  childEntry,
  blockedEntry,
  codecEntry,
  v.object({ type: v.literal('fetch'), name: v.string(), startedAtMs: count, elapsedMs: count }),
  leverEntry,
  callerEntry,
  allocatorEntry,
  backlogEntry,
  aliveEntry,
  wrapEntry,
  v.object({ type: v.literal('filter'), name: v.string() }),
  v.object({ type: v.literal('periods'), everyMs: v.record(v.string(), milliseconds) }),
]);
const ENTRY_TYPES: unknown[] = entry.options.map(({ entries }) => entries.type.literal);

type Entry = v.InferOutput<typeof entry>;
export type EntryOf<Type extends Entry['type']> = Extract<Entry, { type: Type }>;

/** An entry of which only the type has been checked. */
export type RawEntry = Record<string, unknown> & { type: string };

export function rawEntries(json: unknown): RawEntry[] {
  if (Array.isArray(json) && json.every((raw?: Partial<RawEntry> | null) => typeof raw?.type === 'string'))
    return json as RawEntry[];
  throw new TypeError('a metadata block is no list of entries');
}

/** Names the entry's type or kind, if only a later framescope knows it. */
export function unknownPartOf({ type, kind, declaration }: RawEntry): string | undefined {
  if (!ENTRY_TYPES.includes(type)) return `entries of type ${shown(type)}`;
  const isNew = (given: unknown, known: readonly string[]): boolean =>
    typeof given === 'string' && !known.includes(given);
  if (type === 'series' && isNew(kind, SERIES_KINDS)) return `series of kind ${shown(kind)}`;
  const declared = (declaration as Partial<RawEntry> | null | undefined)?.kind;
  return type === 'scope' && isNew(declared, SCOPE_KINDS) ? `scopes of kind ${shown(declared)}` : undefined;
}

export function parseEntry(raw: RawEntry): Entry {
  return v.parse(entry, raw, { abortEarly: true });
}
