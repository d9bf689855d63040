// In a batch nobody waits for one frame, so a loss matters only as far as it lengthens the run.
import { sumBy } from '../../base/collections.js';
import type { Cause } from '../../protocol/causes.js';
import type { Step } from '../../recording/critical-path.js';
import type { ScopeData } from '../../recording/model.js';
import { BATCH_SHARE } from '../findings/thresholds.js';
import { isStream } from '../whole-run/limit.js';
import { meanOver } from '../whole-run/slices.js';
import type { Evidence, Loss } from './losses.js';

/** The program goes as fast as it can: no client, clock or timer paces it. */
export const isBatch = ({ limit, cadences }: Evidence): boolean =>
  !limit.isServer && cadences.size === 0 && limit.kind !== 'none' && limit.kind !== 'unknown';

/** The same for one scope. A video that no clock paces has no frame that must be on time, whatever else its program does. */
export const isInBatch = (scope: ScopeData, evidence: Evidence): boolean =>
  isBatch(evidence) || (evidence.cadences.size === 0 && isStream(scope));

/** A wait for its turn among the program's other work. If that holds the run up, the limit says so. */
export function isOnlyItsTurn(cause: Cause | 'wait', step: Step | undefined, { limit }: Evidence): boolean {
  if (cause === 'thread-pool') return step?.kind !== 'start';
  if (cause === 'event-loop') return limit.kind === 'thread' || limit.kind === 'cores';
  return (cause === 'run-queue' || cause === 'throttled') && limit.kind === 'cores';
}

/** While one call is slow, the others that are under way go on. */
export function lengthensRun(losses: Loss[], { queues, slices, elapsedNs }: Evidence): boolean {
  const { open, waiting } = queues.of(losses[0].own.scope) ?? {};
  const atOnce =
    open && waiting
      ? meanOver(slices, (slice) => open.mean(slice) - waiting.mean(slice)) / meanOver(slices, open.share)
      : 1;
  return sumBy(losses, ({ lostNs }) => lostNs) / Math.max(1, atOnce || 1) >= BATCH_SHARE * elapsedNs;
}
