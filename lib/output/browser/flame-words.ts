// A flame graph's colours and texts: a box's description, a search's result, and the legend.
import { sumBy } from '../../base/collections.js';
import { formatBytes, formatCount, formatPercent, formatTime } from '../../base/numbers.js';
import type { Flame, FlameNode, FlameTree } from '../page/data.js';
import { componentColor } from './component-colors.js';
import { legend } from './dom.js';

// A component with less than this share is too thin to see, so the key leaves it out.
const LEAST_IN_KEY = 0.005;

export type NameTest = (name: string) => boolean;

export function colorOf({ component, value, other, isChanged }: FlameNode, { components }: Flame): string {
  if (other === undefined) return componentColor(components[component]);
  const percent = isChanged ? 30 + (70 * Math.abs(value - other)) / Math.max(value, other) : 0;
  return `color-mix(in srgb, var(--${value > other ? 'more' : 'less'}) ${percent.toFixed(0)}%, var(--unchanged))`;
}

function amountOf(value: number, { unit }: Flame): string {
  if (unit === 'samples') return `${formatCount(value)} samples`;
  if (unit === 'time') return `about ${formatTime(value)}`;
  return value < 1e5 ? 'under 0.1 MB' : `about ${formatBytes(value)}`;
}

export function boxWords({ name, component, value, other = 0 }: FlameNode, flame: Flame): string {
  const { against, components, folded } = flame;
  const beside = against
    ? ` a ${against.per}, against ${other > 0 ? amountOf(other, flame) : 'none'} in ${against.name}`
    : '';
  const owner = components[component].name;
  return `${name}: ${formatPercent(value / folded.root.value)}, ${amountOf(value, flame)}${beside}${owner && owner !== name ? ` (${owner})` : ''}`;
}

/** A match inside another counts once. */
const matchedIn = (node: FlameNode, matches: NameTest): number =>
  sumBy(node.children, (child) => (matches(child.name) ? child.value : matchedIn(child, matches)));

/** Says what share of the whole graph matches, whatever the zoom. */
export function matchWords(
  { root, partlyDrawn }: FlameTree,
  names: Set<string>,
  matches: NameTest,
  flame: Flame,
): string {
  const hidden = partlyDrawn.filter(([name]) => matches(name));
  const value = Math.max(matchedIn(root, matches), ...hidden.map(([, total]) => total));
  if (value === 0) return 'No function in the graph matches.';
  const all = new Set([...names, ...hidden.map(([name]) => name)]);
  // The undrawn paths of several functions may overlap, so they cannot be summed.
  const bound = all.size > 1 && hidden.length > 0 ? 'At least ' : '';
  const amount = `${amountOf(value, flame)}${flame.against ? ` a ${flame.against.per}` : ''}`;
  return `${bound}${formatPercent(value / root.value)} of the whole graph matches, ${amount}.`;
}

/** Largest first. */
function componentsIn(root: FlameNode, { components }: Flame): Flame['components'] {
  const values = components.map(() => 0);
  const add = (node: FlameNode, above: number): void => {
    if (node.component !== above) values[node.component] += node.value;
    for (const child of node.children) add(child, node.component);
  };
  add(root, root.component);
  return [...values.keys()]
    .filter((index) => values[index] >= LEAST_IN_KEY * root.value)
    .sort((a, b) => values[b] - values[a])
    .map((index) => components[index]);
}

export function legendOf({ root }: FlameTree, flame: Flame): HTMLElement {
  if (!flame.against) return legend(componentsIn(root, flame).map((each) => ({ name: each.name, color: each })));
  return legend([
    { name: `more than in ${flame.against.name}`, color: 'more' },
    { name: 'less', color: 'less' },
    { name: 'the samples show no difference', color: 'unchanged' },
  ]);
}
