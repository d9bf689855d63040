import type { EventSpec } from '../addon/types.js';
import { shown, suggestion } from '../checks.js';
import { FramescopeError } from '../errors.js';
import { findGenericEvent, GENERIC_EVENTS, PERF_TYPE } from './generic-events.js';

export function resolveEvent(name: string): EventSpec {
  const generic = findGenericEvent(name);
  if (!generic) {
    const known = GENERIC_EVENTS.flatMap((event) => [event.name, ...event.aliases]);
    throw new FramescopeError('unknown-event', `There is no event ${shown(name)}.${suggestion(name, known)}`);
  }
  const { type, config, fallback, needsKernel, neverZero } = generic;
  const pmu = type === PERF_TYPE.software ? undefined : 'cpu';
  return { name, pmu, countersByCore: [[{ type, config: BigInt(config) }]], fallback, needsKernel, neverZero };
}
