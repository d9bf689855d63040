// What the preload and the command line tell a recording beside its calls. lib/recording/metadata.ts reads these entries.
import type { MaskedCommand } from '../base/secrets.js';
import type { Labels } from './labels.js';

export const CHILD_STATES = ['running', 'ended', 'failed'] as const;

/** A child process. A later note with the same `id` replaces the earlier. */
export interface ChildNote {
  type: 'child';
  /** Unique in its parent. */
  id: string;
  pid: number;
  /** Only in its first note. */
  command?: MaskedCommand;
  /** The full name of the stage that its pipes belong to. */
  stage?: string;
  cpuNs: number | null;
  cpuIsLowerBound: boolean;
  /** Until its parent has waited for it, it is `running`. It has `failed` if it ended with a status above 0. */
  state?: (typeof CHILD_STATES)[number];
  /** By the wall clock. Only in its first note. */
  startedAtMs?: number;
  /** These three are of its life so far. `loopBusyNs` is the time that its parent's event loop did not idle. */
  elapsedNs: number;
  loopBusyNs: number;
  pipedBytes: number;
  /** Its descriptors that Node has stopped reading, because nothing in the program takes their data. */
  unread?: number[];
  /** Media time over real time, as ffmpeg last printed it. */
  speed?: number;
}

/** An outgoing request that no frame holds. */
export interface FetchNote {
  type: 'fetch';
  /** Its method and host. */
  name: string;
  /** By the wall clock. */
  startedAtMs: number;
  elapsedMs: number;
}

/** A codec that a scope's calls went to. */
export interface CodecNote {
  type: 'codec';
  scope: string;
  name: string;
  /** It can use several threads, and was told to use one. */
  isHeldToOneThread: boolean;
  /** It held earlier pictures while it took another, so a call's time is not one picture's. */
  delays?: boolean;
  /** Advice on how to let it use more threads, in its library's words. */
  advice?: string;
}

/** A setting that decides what a component costs, as the program has it. */
export interface LeverNote {
  type: 'lever';
  /** As `report.work` names it. */
  component: string;
  setting: string;
  value: string;
  /** The value that costs least. */
  better: string;
  /** It lets the component use more cores. Any other saves CPU time, and trades size or quality. */
  addsThreads?: boolean;
  /** The share of the component's time that the better value leaves. */
  leaves?: number;
  /**
   * For a setting that touches only part of a component: about how many ns it saves for each unit of `field`, in the
   * calls with these labels.
   */
  saves?: { scope: string; labels: Labels; field: string; ns: number };
}

/** The program's own functions that led to one call, from the inside out, with those that await it. */
export interface CallerNote {
  type: 'caller';
  /** A scope's full name, a child's program, or a fetch's name. */
  of: string;
  /** The line is that of the call or the `await`. A function without a name has an empty one. */
  stack: { name: string; file: string; line: number }[];
}

/** A stream that was given more while it was full. A later note with the same `id` replaces the earlier. */
export interface BacklogNote {
  type: 'backlog';
  id: string;
  /** What its user would call it, such as `ffmpeg's stdin`. */
  name: string;
  method: 'write' | 'push';
  /** The most that it has held. */
  bytes: number;
  /** The calls that came after it had answered false. */
  ignored: number;
  caller?: CallerNote['stack'][number];
}

/** How many of a library's native objects are alive. A later note with the same `id` replaces the earlier. */
export interface AliveNote {
  type: 'alive';
  id: string;
  /** Such as `node-av's frames`. */
  kind: string;
  /** The method that frees one. */
  freedBy: string;
  count: number;
}

/** One of FFmpeg's filters that a graph was built with. */
export interface FilterNote {
  type: 'filter';
  name: string;
}

/** A journey that a library's scopes make by themselves, if frames turn out to keep their ids all the way. */
export interface JourneyNote {
  type: 'journey';
  declaration: { domain: string; name: string; steps: string[]; isInferred: true };
}

/** What `run --every` was given. */
export interface PeriodsNote {
  type: 'periods';
  everyMs: Record<string, number>;
}

/** How far `--wrap` got with a target, from the least to the most. */
export const WRAP_STATES = ['asked', 'loaded', 'locked', 'wrapped'] as const;

export interface WrapNote {
  type: 'wrap';
  target: string;
  scope: string;
  state: (typeof WRAP_STATES)[number];
}

/** What a whole run used. The CPU time is of all threads and children, and the peak of the largest process. */
export interface Usage {
  elapsedNs: number;
  cpuNs: number;
  peakBytes?: number;
}
