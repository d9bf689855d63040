// What a finding says of each cause, and what it tells the reader to try.
import { formatCount, formatTime } from '../../base/numbers.js';
import { counted } from '../../base/words.js';
import type { Cause } from '../../protocol/causes.js';
import { labelWords } from '../../protocol/labels.js';
import { labelsWithRole } from '../../protocol/meaning.js';
import type { Step } from '../../recording/critical-path.js';
import { type Limits, type ThreadData, threadTitle } from '../../recording/thread-data.js';
import type { Call } from '../paths/call.js';
import type { Evidence } from '../paths/losses.js';

const LISTED_FRAMES = 3;
const LISTED_LETTERS = 160;
export const KEEP_WORKERS = 'Try keeping workers alive, as `minThreads` or a longer `idleTimeout` does.';

/** What a frame or a thread did, in the past tense, to follow "24 frames". */
export function didOf(cause: Cause, { poolThreads, quotaCores }: Limits = {}, isLonger = false): string {
  const longer = isLonger ? ' for longer' : '';
  const quota = quotaCores === undefined ? '' : ` of ${counted(quotaCores, 'core')}`;
  const words: Record<Cause, string> = {
    cpu: `ran on the CPU${longer}`,
    gc: 'waited for the garbage collector',
    'run-queue': 'waited in the run queue for a free CPU',
    throttled: `got throttled by the container's CPU quota${quota}`,
    sleep: 'slept',
    'event-loop': 'waited for a blocked event loop',
    'thread-pool': `waited for ${poolThreads === 1 ? "libuv's only thread" : `one of libuv's ${poolThreads ?? ''} threads`.replace('  ', ' ')}`,
    awaited: `waited${isLonger ? ' longer' : ''} for something that has no link to the call`,
    unknown: 'lost time to a cause that is unknown',
  };
  return words[cause];
}

export const ADVICE: Record<Cause, string> = {
  cpu: 'Try recording with --stacks, which names the function.',
  gc: 'Try allocating less for each frame, such as by using buffers again, or a larger --max-semi-space-size.',
  'run-queue': 'Try fewer busy threads and processes, or more cores.',
  throttled: "Try a higher CPU limit, or fewer threads: codecs count the machine's cores, and not the quota.",
  sleep: 'Look for synchronous I/O or a lock in the call.',
  'event-loop': 'Try moving long synchronous work to a worker, or cutting it into pieces.',
  'thread-pool': 'Try a larger UV_THREADPOOL_SIZE, or fewer jobs at once.',
  awaited: 'Look for something that it awaits and did not start, such as a shared stream.',
  unknown: 'On a virtual machine, look at the steal time that top shows.',
};

/** What a stalled thread was doing, to follow "while its thread". */
export const STALLED_BY: Partial<Record<Cause, string>> = {
  cpu: 'ran code',
  gc: 'collected garbage',
  'run-queue': 'waited for a free CPU',
  throttled: 'was throttled by the CPU quota',
  sleep: 'slept in a synchronous call',
};

/** The time of all the calls, or of each if overlapping calls add up to more than the run took. */
export const timeOfAll = (ns: number, count: number, { elapsedNs }: Evidence, [all, each] = ['', ' each']): string =>
  ns > elapsedNs ? formatTime(Math.min(elapsedNs, ns / count)) + each : formatTime(ns) + all;

export const lostWords = (ns: number, count: number, evidence: Evidence): string =>
  timeOfAll(ns, count, evidence, [' lost in all', ' lost by each']);

/** The advice for calls that queued for libuv's threads or for a worker. */
export function queueAdvice(step: Step | undefined, wereCoresFull: boolean): string {
  if (step?.kind === 'start') return KEEP_WORKERS;
  if (wereCoresFull) return 'The cores were full then, so try fewer of those jobs at once, or more cores.';
  return step?.kind === 'task' ? 'Try more workers, as a larger `maxThreads` gives.' : ADVICE['thread-pool'];
}

/** `frames 88, 90, 91…` */
export function listFrames(frames: readonly (number | string)[], most = LISTED_FRAMES): string {
  const distinct = [...new Set(frames)];
  return `frame${distinct.length > 1 ? 's' : ''} ${distinct.slice(0, most).join(', ')}${distinct.length > most ? '…' : ''}`;
}

type LabelledCall = Pick<Call, 'scope' | 'frame' | 'labels'>;

/** A call's file, path or timecode, if its library has said which label holds that. */
export const nameOf = ({ scope, labels }: LabelledCall): string | undefined =>
  labelsWithRole(scope.declared?.meaning, 'name', 'path', 'time')
    .flatMap((name) => labels[name] ?? [])
    .at(0);

/** Lists calls by their names if each has one, and otherwise by their ids. */
export function listCalls(calls: LabelledCall[]): string {
  const names = [...new Set(calls.map(nameOf))];
  if (names.includes(undefined)) return listFrames(calls.map(({ frame }) => frame));
  const listed = names.slice(0, LISTED_FRAMES);
  while (listed.length > 1 && listed.join().length > LISTED_LETTERS) listed.pop();
  return listed.join(', ') + (names.length > listed.length ? ', …' : '');
}

/** `2.6 times`, `38 times` */
export const timesAs = (ratio: number): string => `${formatCount(Number(ratio.toFixed(ratio < 9.95 ? 1 : 0)))} times`;

/** `61, upload-61.heic,` or `7, png to jpeg 200x150,` to stand between "frame" and the rest of a sentence. */
export function titleOf({ scope, frame, labels }: Omit<LabelledCall, 'frame'> & { frame: number | string }): string {
  const [source] = labelsWithRole(scope.declared?.meaning, 'source');
  const [kind] = labelsWithRole(scope.declared?.meaning, 'kind');
  const words = labelWords(labels[source] && labels[kind] ? { ...labels, [kind]: `to ${labels[kind]}` } : labels);
  return words ? `${frame}, ${words},` : String(frame);
}

export function nameOfThread(thread: ThreadData): string {
  const title = threadTitle(thread);
  if (thread.named) return `the thread ${title}`;
  return title === 'main thread' ? 'the main thread' : `the ${title} ${thread.tid}`;
}

/** What calls did in a wait before a worker began their tasks. */
export function queuedFor(step: Step | undefined): string | undefined {
  if (step?.kind === 'start') return 'waited for a worker to start';
  return step?.kind === 'task' ? 'queued for a worker' : undefined;
}

/** What a call waited for, and what to try. Undefined where its links do not say. */
export function waitOf({ kind, name, behind }: Step): { what: string; advice?: string } | undefined {
  if (kind === 'timer') return { what: name || 'a timer', advice: 'Look for a delay or a back-off in the call.' };
  if (kind === 'request') return { what: name, advice: 'Look at that server, or at what is sent to it.' };
  if (kind === 'socket') return { what: name || 'a socket', advice: 'Look at what is on its other end.' };
  if (kind === 'child')
    return { what: `the child process ${name}`, advice: "Look at that program's input and options." };
  if (kind === 'wait' && behind) return { what: 'other calls to go first', advice: 'Look for a queue or a lock.' };
  if (kind === 'task') return { what: 'a worker to finish' };
  return name && kind !== 'call' ? { what: kind === 'job' ? `the ${name} job in libuv's pool` : name } : undefined;
}
