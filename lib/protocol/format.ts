// The numbers of a recording. docs/file-format.md defines them, and native/sinks/format.h has the same.

export const MAGIC = 'FSCOPE\r\n';
export const FORMAT_VERSION = 3;
/** The offset of a file's first block, and the length of each block's header. */
export const FIRST_BLOCK = 12;
export const BLOCK_HEADER_BYTES = 16;

/** Only version 1 has `calls` blocks. Later ones have batches in their place. */
export const BlockType = {
  metadata: 1,
  calls: 2,
  end: 3,
  batch: 4,
  index: 5,
  tallies: 6,
  threadTimes: 7,
  profiles: 8,
  openCalls: 9,
  load: 10,
  memory: 11,
  holdings: 12,
} as const;

/** The figures of a load block. docs/file-format.md says what each is. */
export const LoadFigure = {
  cpus: 0,
  idle: 1,
  runQueue: 2,
  throttled: 3,
  jobsRunning: 4,
  jobsQueued: 5,
  poolBusy: 6,
  poolBacklog: 7,
  poolUntimed: 8,
  sleptUntilTimer: 9,
  sleptUntilInput: 10,
  machineCpus: 11,
  childrenBusy: 12,
} as const;

/** The figures of a memory block. docs/file-format.md says what each is. */
export const MemoryFigure = {
  cpuTime: 0,
  resident: 1,
  peak: 2,
  heap: 3,
  buffers: 4,
  native: 5,
  allocator: 6,
  own: 7,
  collectedAt: 8,
  keptHeap: 9,
  keptBuffers: 10,
  heapRoom: 11,
  limit: 12,
  limitUsed: 13,
  usedHeap: 14,
} as const;

/** What a holder has allocated: blocks of malloc, which most Buffers are too, or JavaScript objects. */
export const HoldingKind = { blocks: 0, objects: 1 } as const;

/** The low three bits of a record's first byte. */
export const KeyEncoding = { callIndex: 0, smallInteger: 1, int64: 2, uint64: 3, double: 4, float: 5 } as const;
export const RecordFlag = { callJumps: 8, parentChanges: 16, hasCauses: 32, hasFailed: 64, hasTrailer: 128 } as const;

/** The first varint of a field. A whole number is stored in it, from `whole` upwards. */
export const FieldEncoding = { unset: 0, double: 1, whole: 2 } as const;

export const TallyNumber = {
  dropped: 0,
  thinned: 1,
  unfinished: 2,
  sampledOwnNs: 3,
  sampledOtherNs: 4,
  startupNs: 5,
  givenUp: 6,
  firstMisuse: 16,
} as const;

/** What a block of open calls lists. */
export const OpenCallsKind = { stillOpen: 0, leftOpen: 1 } as const;

/** Whose samples a profile holds. */
export const ProfileKind = { ordinary: 0, call: 1, openCall: 2, crowdedOut: 3, outside: 4 } as const;
/** The low bits of a profile's entry. Without the first two, the thread ran its own code. */
export const SampleFlag = { inKernel: 1, asleep: 2, repeat: 4, inFrame: 8, inOtherSpan: 16, shared: 32 } as const;
