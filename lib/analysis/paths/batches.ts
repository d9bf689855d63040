// In a batch nobody waits for one frame, so a loss matters only as far as it lengthens the run.
import { sumBy } from '../../base/collections.js';
import type { Cause } from '../../protocol/causes.js';
import type { Step } from '../../recording/critical-path.js';
import type { Stall } from '../../recording/model.js';
import { isStream, type ScopeData } from '../../recording/scope-data.js';
import { BATCH_SHARE, LIMIT } from '../findings/thresholds.js';
import { isThrottled, meanCores, meanOver } from '../whole-run/slices.js';
import type { Evidence, Loss } from './losses.js';

/** The program goes as fast as it can: no client, clock or input paces it. */
export function isBatch({ limit, cadences }: Evidence): boolean {
  if (limit.isServer || cadences.size > 0 || limit.kind === 'none' || limit.kind === 'unknown') return false;
  // What comes through a socket, a pipe or a stage may be live.
  return (
    limit.kind !== 'waiting' ||
    !(limit.on === 'input' || limit.on === 'stage' || (limit.on === 'queue' && limit.queue.of === 'children'))
  );
}

/** Whether a scope runs as a batch. Where no limit shows, a video without a cadence is taken to be transcoded. */
export const isInBatch = (scope: ScopeData, evidence: Evidence): boolean =>
  isBatch(evidence) || (evidence.limit.kind === 'unknown' && evidence.cadences.size === 0 && isStream(scope));

/** How many of a scope's calls are open while any is. Synchronous calls count as one. */
function meanOpen(scope: ScopeData, { queues, slices }: Evidence, withWaiting: boolean): number {
  const queue = queues.of(scope);
  if (!queue) return 1;
  const { open, waiting } = queue;
  const mean = meanOver(slices, (slice) => open.mean(slice) - (withWaiting ? 0 : waiting.mean(slice)));
  return Math.max(1, mean / meanOver(slices, open.share) || 1);
}

/** Whether a call only waited its turn among the program's other work. If that slows the run, the limit says so. */
export function isOnlyItsTurn(
  scope: ScopeData,
  cause: Cause | 'wait',
  step: Step | undefined,
  evidence: Evidence,
): boolean {
  const { kind, slices } = evidence.limit;
  const hasRivals = isStream(scope) || meanOpen(scope, evidence, true) >= LIMIT.oneAtOnce;
  if (cause === 'thread-pool') return hasRivals && step?.kind !== 'start';
  if (cause === 'event-loop') return hasRivals && (kind === 'thread' || kind === 'cores');
  if (kind !== 'cores' || (cause !== 'run-queue' && cause !== 'throttled')) return false;
  // Whoever has wrapped a frame wants to know what a quota or a neighbour did to it.
  const { available, allowed } = meanCores(slices);
  return scope.declared?.madeBy === 'library' || (available === allowed && !slices.some(isThrottled));
}

/** Whether the losses lengthen the run. Other open calls go on meanwhile, so the loss is divided by their number. */
export const lengthensRun = (losses: Loss[], evidence: Evidence): boolean =>
  sumBy(losses, ({ lostNs }) => lostNs) / meanOpen(losses[0].own.scope, evidence, false) >=
  BATCH_SHARE * evidence.elapsedNs;

/**
 * Whether a stall only shows that a batch is short of CPU. A short stall of a loop that feeds a library hurts nobody.
 */
export function isPartOfLimit({ cause, elapsed }: Stall, evidence: Evidence): boolean {
  if (!isBatch(evidence) || evidence.limit.kind !== 'cores') return false;
  const feedsLibrary = [...evidence.scopes.keys()].some(({ declared }) => declared?.madeBy === 'library');
  const isBlip = feedsLibrary && elapsed < BATCH_SHARE * evidence.elapsedNs;
  return cause === 'throttled' || cause === 'run-queue' || isBlip;
}
