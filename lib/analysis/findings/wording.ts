// What a finding says of each cause, and what it tells the reader to try.
import { counted } from '../../base/words.js';
import type { Cause } from '../../protocol/causes.js';
import type { Limits } from '../../recording/model.js';

const LISTED_FRAMES = 3;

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
    'thread-pool': `waited for one of libuv's ${poolThreads === undefined ? 'threads' : counted(poolThreads, 'thread')}`,
    awaited: `awaited work elsewhere${longer}`,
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
  awaited: 'Try wrapping the work that it waits for in a frame scope of its own.',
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

/** `frames 88, 90, 91…` */
export function listFrames(frames: readonly (number | string)[], most = LISTED_FRAMES): string {
  const distinct = [...new Set(frames)];
  return `frame${distinct.length > 1 ? 's' : ''} ${distinct.slice(0, most).join(', ')}${distinct.length > most ? '…' : ''}`;
}

export const sentences = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join(' ');
