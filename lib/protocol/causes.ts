// What a frame call's time is split into. native/producer/causes.h has the same, and docs/causes.md explains them.

/** Recordings hold their indexes. */
export const CAUSES = [
  'cpu',
  'gc',
  'run-queue',
  'throttled',
  'sleep',
  'event-loop',
  'thread-pool',
  'awaited',
  'unknown',
] as const;

export type Cause = (typeof CAUSES)[number];

/** What more work makes longer. The others hold a call up without being its work. */
export const WORK_CAUSES: readonly Cause[] = ['cpu', 'sleep', 'awaited', 'unknown'];

/** A blocked loop is felt from here on. It is the web's limit for a long task. */
export const STALL_NS = 50e6;

/** Nanoseconds that add up to a time. A cause that cannot be measured is absent. */
export type Causes = Partial<Record<Cause, number>>;

/** A cause's name where it stands beside events and fields. */
export const causeColumn = (cause: Cause): string => `cause:${cause}`;

export const causeOfColumn = (name: string): Cause | undefined => CAUSES.find((cause) => causeColumn(cause) === name);

/** Spans are `linked` from format version 3 on. */
export type CallKind = 'sync' | 'linked' | 'unlinked';

/** Why a cause is an estimate, if it is one. */
export function whyInferred(cause: Cause, call: CallKind): string | undefined {
  if (cause === 'throttled') return 'the kernel counts throttling for the whole container';
  if (call === 'linked' && cause === 'event-loop') return 'nothing tells when a socket became ready in a busy loop';
  if (call !== 'unlinked' || cause === 'unknown') return undefined;
  return 'the framescope that recorded these spans inferred it from what their event loop did';
}

const NO_SCHEDULER = 'this kernel does not say how long a thread waited for a CPU (no schedstat), so waits are unknown';
const NO_LOOP = "this runtime has no libuv loop to watch, so a span's waits are unknown";
const NO_JOBS = "this runtime does not tell of its pool's jobs, so a span's waits are unknown";

/** The causes that a series cannot measure, by what it `sees`. Each comes with the reason. */
export function unseenCauses(sees: readonly string[], call: CallKind): Map<Cause, string> {
  const unseen = new Map<Cause, string>();
  if (!sees.includes('collector')) unseen.set('gc', 'this runtime does not tell of collections, so they count as cpu');
  if (!sees.includes('scheduler'))
    for (const cause of ['run-queue', 'throttled', 'sleep'] as const) unseen.set(cause, NO_SCHEDULER);
  if (call === 'linked' && !sees.includes('jobs'))
    for (const cause of ['thread-pool', 'awaited'] as const) unseen.set(cause, NO_JOBS);
  if (call !== 'sync' && !sees.includes('loop'))
    for (const cause of ['event-loop', 'thread-pool', 'awaited'] as const) unseen.set(cause, NO_LOOP);
  return unseen;
}
