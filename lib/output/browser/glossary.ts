// What our terms mean, for someone who has not read the manual.
import type { Cause } from '../../protocol/causes.js';

export type Glossary = ReadonlyMap<string, string>;

const glossary = (...parts: Record<string, string>[]): Glossary =>
  new Map(parts.flatMap((part) => Object.entries(part)));

const CAUSES: Record<Cause, string> = {
  cpu: 'Its own thread ran its code.',
  gc: 'The garbage collector paused it.',
  'run-queue': 'Its thread was ready to run, and no CPU was free.',
  throttled: "The container's CPU quota held it back.",
  sleep: 'Its thread slept in a synchronous call: on I/O, a lock, or other threads.',
  'event-loop': 'It could have gone on, but its thread was running other code.',
  'thread-pool': "Its job queued for one of libuv's threads, or its task for a worker.",
  awaited: 'Its work was under way elsewhere: in the thread pool, a worker, a child process or the network.',
  unknown: 'Nothing that was recorded explains this time.',
};

const STATES = {
  busy: 'The stage was working.',
  starved: 'The stage was waiting for input.',
  blocked: 'The stage was waiting for the next one to take its output.',
};

const MEMORY = {
  heap: 'JavaScript objects, in all threads.',
  buffers: "Buffers and ArrayBuffers, with WebAssembly's memories.",
  native: 'In use by native code, such as an addon or a codec.',
  allocator: 'Freed by the program, and not yet given back to the system.',
  other: 'Code, stacks, mapped files, and what cannot be told.',
};

export const ESTIMATE = 'An estimate, not an exact measurement.';

export const OF_CAUSES = glossary(CAUSES);

export const OF_LEGENDS = glossary(CAUSES, STATES, MEMORY, {
  'JS heap': MEMORY.heap,
  Buffers: MEMORY.buffers,
  'kept by the allocator': MEMORY.allocator,
  'critical path': 'The steps that the frame could not end without. Speeding up any other step gains nothing.',
});

export const OF_HEADINGS = glossary(STATES, MEMORY, {
  p50: 'The median: half of them are below it.',
  p95: '95 in 100 are below it.',
  p99: '99 in 100 are below it.',
  std: 'The standard deviation: how far they spread around the mean.',
  self: "The share of the samples in the function's own code, without what it calls.",
  cause: 'What holds most of the time that it took beyond an ordinary one.',
  'its part': 'How much of its time went to that cause.',
  'lost in slow calls': 'How much longer its slow calls took than ordinary ones, in all.',
  active: 'From when the stage began until it ended.',
});

export const OF_METRICS = glossary({
  elapsed: 'The time from its start to its end.',
  interval: "The time from one call's start to the next one's.",
  latency: "The time from the start of a frame's first step to the end of its last.",
  'task-clock': 'CPU time, as the kernel counts it.',
  'page-faults': 'How often it touched memory that the kernel first had to map.',
  'context-switches': 'How often a thread left its CPU.',
});

export const OF_PROSE = glossary(CAUSES, STATES);
