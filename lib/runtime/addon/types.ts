import type { Counter, EventSpec } from '../../protocol/events.js';
import type { KeepRequest } from '../../protocol/keeping.js';
import type { StackRequest } from '../../protocol/stacks.js';

export interface EventList {
  events: EventSpec[];
  singleGroup: boolean;
}

/** How an event is counted here. */
export interface EventStatus {
  name: string;
  source: 'perf' | 'clock' | 'getrusage' | 'none';
  /** Why the source is not `perf`. */
  reason?: string;
  approximate?: string;
  /** The kernel's share is hidden from this user. */
  userOnly?: boolean;
  /** Which hardware group counts it. */
  group?: number;
}

/** Whose work is counted: the calling thread's, or that of all the process's threads. */
export type Threads = 'self' | 'process';

export type Slot = 'command' | 'program';

export interface NativeDeclaration {
  kind: string;
  domain: string;
  name: string;
  json: string;
  color: number | undefined;
  category: number | string | undefined;
  fieldCount: number;
  hasLabels: boolean;
  /** The path of the addon that does its calls' work. */
  addon: string | undefined;
  events: EventList | undefined;
  threads: Threads | undefined;
  budgetNs: number | undefined;
}

export interface NativeCounters {
  describe(): { events: string; stateWords: number; readsInUserSpace: boolean };
  begin(state: BigUint64Array): void;
  /** The elapsed time, then a packed count for each event. */
  end(state: BigUint64Array): BigUint64Array;
  close(): void;
}

export interface NamedThread {
  tid: number;
  full: string;
  os: string;
  chosenByItself: boolean;
}

/** native/sinks/earlier_starts.h explains the fields. */
export interface EarlierStart {
  parts: string[];
  mayStillRun: boolean;
}

export interface NativeCaptureOptions {
  path: string;
  process: string;
  /** The folder for the black box. Empty for none. */
  boxParent: string;
  keep?: KeepRequest & { earlierStarts: EarlierStart[] };
  events: EventList | undefined;
  /** With it, only this pass's group of each list of events is counted. */
  pass?: number;
  groupSize?: number;
  memoryGauges: number[];
  /** Without it, there is nothing for readers. */
  history?: number;
  maxOverhead?: number;
  csv?: boolean;
  stacks?: StackRequest;
}

/** native/sinks/live_sink.h explains the fields. */
export interface NativeMetric {
  uid: number;
  wholeUid: number;
  part: 'whole' | 'event' | 'field' | 'share' | 'cause';
  partName: string;
  /** This and the next three are JSON, or empty. */
  declaration: string;
  device: string;
  events: string;
  sight: string;
}

export type VendorEncoding =
  | { status: 'encoded'; counter: Counter }
  | { status: 'no-library' | 'unknown' | 'malformed' | 'forbidden'; cause: string };

/** These take their arguments from the mailbox. */
export type MailboxCall =
  | 'begin'
  | 'end'
  | 'discard'
  | 'next'
  | 'set'
  | 'setId'
  | 'mark'
  | 'changeState'
  | 'timed'
  | 'misuse'
  | 'startSpan'
  | 'runSpan'
  | 'setChain'
  | 'setSpanId'
  | 'fail'
  | 'failSpan'
  | 'endSpan'
  | 'discardSpan'
  | 'setOnSpan';

export interface RuntimeWatch {
  flush(): void;
  stop(): void;
}

export interface Addon extends Record<MailboxCall, () => void> {
  mailbox: ArrayBuffer;
  /** JavaScript sets `watch` and `links`. They are kept here because copies of the library share this object. */
  watch?: RuntimeWatch;
  links?: unknown;
  hasNvtx: boolean;
  isNvtxToolAttached(): boolean;
  /** Returns the first declaration of these names on any thread, or undefined if there are too many scopes. */
  declare(declaration: NativeDeclaration): { id: number; json: string } | undefined;

  /** Labels a span, or with 0 the scope's open synchronous call. Several texts are joined by zero bytes. */
  label(scope: number, span: number, firstIndex: number, texts: string): void;
  /** native/producer/linker.h explains a wait, and dispatcher.h the tasks. */
  addWait(span: number, kind: number, text: string, startAgoMs?: number, readyAgoMs?: number): void;
  sendTask(span: number, key: string, keepsOrder: boolean, queuedAgoMs: number, behind: number): void;
  collectTask(span: number, key: string): void;
  /** A thread's first task comes with that thread's age. */
  receiveTask(key: string, threadAgeMs?: number): number;
  endTask(task: number, isAnswered: boolean): void;

  startCapture(
    slot: Slot,
    options: NativeCaptureOptions,
  ): { status: 'started' | 'running' | 'exists' | 'failed'; cause?: string };
  stopCapture(slot: Slot): { paths: string[]; dropped: number; failure: string; csv: boolean } | undefined;
  captureNumber(slot: Slot): number;
  isCapturing(): boolean;
  /** A rolling capture's progress: calls that ended by `savedNs` are in its files. `hurries` makes it write at once. */
  lookAtRolling(slot: Slot, hurries: boolean): { path: string; nowNs: number; savedNs: number } | undefined;
  /** This user's black boxes in a folder, whose processes have died. */
  findLeftoverBoxes(parent: string): string[];
  /** Called before this thread's next call, when another has started or stopped a capture. */
  onCapturesChanged(listener: () => void): void;
  /** Collects what has been recorded, and gives each metric's numbers in a row. */
  readLive(): { capture: number; nowNs: number; figures: Float64Array } | undefined;
  /** This and `copySamples` give nothing once the capture with that number is over. */
  describeMetric(capture: number, index: number): NativeMetric | undefined;
  copySamples(capture: number, index: number, from: number, end: number, labels?: string[]): ArrayBuffer;
  /** Records this thread's collections and its loop's stalls in these scopes. */
  watchThread(pauses: number, stalls: number): void;
  unwatchThread(): void;
  /** Records a stall that is still going on, because the loop may not turn again. */
  endStretch(): void;
  /** Starts or stops telling the samplers of this thread's code, as they come and go. */
  followCode(): void;
  /** V8's names of the functions that were first sampled since this thread last asked. */
  takeSampledFunctions(): string[];
  /** What a recording may hold of V8's name for some code, and of a script's path or URL. */
  nameWithoutSource(name: string): string;
  scriptWithoutSource(script: string): string;
  /** Whether any capture with stacks still lacks this script's source map. */
  lacksSourceMap(script: string): boolean;
  addSourceMap(script: string, json: string): void;
  publishHeap(arrayBufferBytes: number): void;
  /** On the main thread, takes the last look at memory. Node frees what the program held before a capture ends. */
  freezeMemory(): void;
  /** Starts sampling the allocations of libraries that were just loaded. */
  hookNewLibraries(): void;
  deviceOrigin(device: number, proposal: number): number;
  configureSampler(controlPath: string, ackPath: string): void;
  holdSampler(): void;
  releaseSampler(): void;
  processVariable(name: string): string | undefined;

  Counters: new (events: EventList, threads: Threads) => NativeCounters;
  encodeVendorEvent(name: string): VendorEncoding;

  currentTid(): number;
  listThreads(): number[];
  readOsName(tid: number): string;
  namedThreads(): NamedThread[];
  nameThread(tid: number, fullName: string, osName: string): boolean;
  /** A name for people, which gives way to the program's own. The main thread gets it only in NVTX. */
  labelThread(tid: number, name: string): void;
  /** Whether any thread of a process, or of its descendants, is running or ready to. */
  isProcessRunning(pid: number): boolean;
  /** Whether any of this process's threads that do not use framescope, such as libuv's or a codec's, is running. */
  isHelperRunning(): boolean;
  /** Keeps this thread, and what it starts from now on, on the CPU that it is on. False if that is refused. */
  stayOnThisCpu(): boolean;
  /** For the command line: what a child used, with its own children. It must be watched from its start on. */
  watchChild(pid: number): void;
  takeChildUsage(pid: number): { cpuNs: number; peakBytes: number } | undefined;
  poolSize(): number;
  /** In cores, or 0 without a quota. `root` goes in front of /proc and /sys. */
  cpuQuota(root: string): number;
  /** Queues this many jobs on libuv's pool. Each waits a little for the others, and gives its thread's id. */
  visitPool(count: number, patienceUs: number): Promise<number>[];
  /** Whether libuv's pool has been seen at work. */
  hasPool(): boolean;

  /** Adds an entry, as JSON, to the running captures. One that lasts goes into each part of a rolling capture. */
  describe(entry: string, isLasting?: boolean): void;
  /** Makes the running captures time a child as this stage. `ends` has our end of each of its descriptors, or -1. */
  followPipes(stage: number, pid: number, ends: Int32Array): void;
  /** Has the captures with stacks sample a child. 0 is the one that this thread is about to start and wait for. */
  sampleChild(pid: number): void;
  /** Completes the captures before SIGINT, SIGTERM or SIGHUP ends the process. */
  saveOnFatalSignals(): void;
  /** Returns undefined once the child has been waited for. */
  lookAtChild(pid: number): { cpuNs: number; hasEnded: boolean } | undefined;
  /** The CPU time of the children that were waited for since any thread last asked. */
  takeChildrenCpuNs(): number;
  /** The name of its package, or else of its file. */
  nameOfAddon(path: string): string;
  /**
   * This and the next two exist only on Node. `onQueued` is told of each job that an addon queues outside its spans,
   * and returns the span that the job belongs to, or 0.
   */
  listenToJobs?: (onQueued: (path: string) => number, onDelivered: (span: number) => void) => void;
  ignoreJobs?: () => void;
  stateOf?: (promise: Promise<unknown>) => 'pending' | 'fulfilled' | 'rejected' | undefined;

  /** One that `waitsForWork` starts only once a watched loop has turned for something besides our timers. */
  setTimer(callback: () => void, ms: number, keepsAlive: boolean, waitsForWork: boolean): number;
  clearTimer(timer: number): void;
  wallClockMs(): number;
}
