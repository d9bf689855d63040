// Loading a module and compiling a function happen once, however late they come. So they are start-up.
import { sumBy } from '../../base/collections.js';
import { RECURRING_STARTS } from '../findings/thresholds.js';
import { isStartupWork } from '../stacks/components.js';
import type { NamedStack } from '../stacks/naming.js';
import { isOnOwnThread, namedEntries, type NamedProfile } from '../stacks/samples.js';

/**
 * Whether most samples are start-up. `withTopLevel` counts a module's top-level code too, which suits stalls only,
 * since a frame may run inside it.
 */
export function isMostlyStartup(profiles: NamedProfile[], withTopLevel: boolean): boolean {
  const entries = [...namedEntries(profiles, isOnOwnThread)];
  const isStartup = ({ component, isLoading, isImporting }: NamedStack): boolean =>
    (withTopLevel ? isLoading : isImporting) || (component !== undefined && isStartupWork(component));
  return (
    2 * sumBy(entries, ([stack, { amount }]) => (isStartup(stack) ? amount : 0)) >
    sumBy(entries, ([, { amount }]) => amount)
  );
}

/** Leaves out the calls or stalls that were start-up, unless they keep coming back. */
export function withoutStartup<Item>(items: Item[], isStartup: (item: Item) => boolean): Item[] {
  const others = items.filter((item) => !isStartup(item));
  return items.length - others.length >= RECURRING_STARTS ? items : others;
}
