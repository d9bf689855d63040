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

/** Nanoseconds that add up to a time. A cause that cannot be measured is absent. */
export type Causes = Partial<Record<Cause, number>>;

/** A cause's name where it stands beside events and fields. */
export const causeColumn = (cause: Cause): string => `cause:${cause}`;

export const causeOfColumn = (name: string): Cause | undefined => CAUSES.find((cause) => causeColumn(cause) === name);

/** A stall's key is the index of its cause, plus these. */
export const StallFlag = { keptWaiting: 16, atStartup: 32 } as const;

/** Why a cause is an estimate, if it is one. */
export function whyInferred(cause: Cause, isSpan: boolean): string | undefined {
  if (isSpan) return cause === 'unknown' ? undefined : 'inferred from what its thread and event loop did during a span';
  return cause === 'throttled' ? 'the kernel counts throttling for the whole container' : undefined;
}

const NO_SCHEDULER = 'this kernel does not say how long a thread waited for a CPU (no schedstat), so waits are unknown';
const NO_LOOP = "this runtime has no libuv loop to watch, so a span's waits are unknown";

/** The causes that a series cannot measure, by what it `sees`. Each comes with the reason. */
export function unseenCauses(sees: readonly string[], isSpan: boolean): Map<Cause, string> {
  const unseen = new Map<Cause, string>();
  if (!sees.includes('collector')) unseen.set('gc', 'this runtime does not tell of collections, so they count as cpu');
  if (!sees.includes('scheduler'))
    for (const cause of ['run-queue', 'throttled', 'sleep'] as const) unseen.set(cause, NO_SCHEDULER);
  if (isSpan && !sees.includes('loop'))
    for (const cause of ['event-loop', 'thread-pool', 'awaited'] as const) unseen.set(cause, NO_LOOP);
  return unseen;
}
