// Stacks as the data of a flame graph.
import { fromUsersCode } from '../../analysis/stacks/from-users-code.js';
import type { Samples } from '../../analysis/stacks/samples.js';
import { exceedsSampling } from '../../analysis/stacks/sampling-error.js';
import {
  NO_WEIGHT,
  addWeight,
  functionsOf,
  type KeyOf,
  type Stack,
  type Stacks,
  totalOf,
  weighBy,
  type Weight,
  withAddress,
} from '../../analysis/stacks/stacks.js';
import { MemoryCourses } from '../../analysis/whole-run/memory-frames.js';
import { heldAtPeak } from '../../analysis/whole-run/memory.js';
import { getOrAdd, sumBy } from '../../base/collections.js';
import { formatPercent } from '../../base/numbers.js';
import { counted } from '../../base/words.js';
import { labelOf } from '../../symbols/functions.js';
import type { Panel } from '../document.js';
import type { Flame, FlameNode, FlameTree } from './data.js';
import { embedded } from './embedded.js';
import { type Branch, branchesOf, drawnBranches, LEAST_SHARE, MOST_DEPTH, treeOf } from './flame-tree.js';
import { markup } from './html.js';

// This many of the largest functions always get a box, however narrow. No table on a page has more rows.
const MOST_FUNCTIONS = 1000;

/** Stacks, with the number of calls or runs in which they were sampled. */
export interface CallStacks {
  name: string;
  stacks: Stacks;
  calls: number;
}

interface Drawing {
  stacks: Stacks;
  keyOf: KeyOf;
  /** A box's figures. `other` is the same path's weight in `otherStacks`. */
  describe: (own: Weight, other: Weight) => Pick<FlameNode, 'value' | 'other' | 'isChanged'>;
  otherStacks?: Stacks;
}

/** Branches with the user's code are drawn on the left. Within each group, the widest comes first. */
const inDrawingOrder = (a: Branch, b: Branch): number =>
  Number(b.hasOwnCode) - Number(a.hasOwnCode) || b.amount - a.amount;

function toTree(
  { stacks, keyOf, describe, otherStacks = new Map() }: Drawing,
  shorten: (stack: Stack) => Stack,
  indexOf: (branch: Branch) => number,
): FlameTree {
  const tree = treeOf(stacks, keyOf, shorten);
  const totals = weighBy(stacks, (stack) => new Set(withAddress(stack).map((step) => keyOf(step.function))));
  const largest = [...totals].sort(([, a], [, b]) => b.amount - a.amount).slice(0, MOST_FUNCTIONS);
  const listed = new Set(largest.map(([key]) => key));
  const drawn = drawnBranches(tree, keyOf, listed);
  function toNode(own: Branch, other: Branch | undefined): FlameNode {
    const children = [...own.children]
      .filter(([, child]) => drawn.has(child))
      .sort(([, a], [, b]) => inDrawingOrder(a, b))
      .map(([key, child]) => toNode(child, other?.children.get(key)));
    return { name: labelOf(own.named), component: indexOf(own), ...describe(own, other ?? NO_WEIGHT), children };
  }
  const undrawn = branchesOf(tree).filter((branch) => !drawn.has(branch));
  const hidden = new Set(undrawn.map(({ named }) => named));
  let isTooDeep = false;
  for (const stack of stacks.keys()) {
    const rows = withAddress(shorten(stack));
    const shown = functionsOf(rows.slice(0, MOST_DEPTH));
    for (const named of functionsOf(withAddress(stack))) if (!shown.has(named)) hidden.add(named);
    isTooDeep ||= rows.length > MOST_DEPTH;
  }
  const paths = undrawn.filter(({ parent }) => parent && drawn.has(parent)).length;
  const omitted = [
    paths > 0 && `${counted(paths, 'path')} under ${formatPercent(LEAST_SHARE)}`,
    isTooDeep && `calls over ${MOST_DEPTH} deep`,
  ].filter(Boolean);
  return {
    root: toNode(tree, treeOf(otherStacks, keyOf, shorten)),
    partlyDrawn: [...hidden].flatMap((named): FlameTree['partlyDrawn'] =>
      listed.has(keyOf(named))
        ? [[labelOf(named), describe(totals.get(keyOf(named)) ?? NO_WEIGHT, NO_WEIGHT).value]]
        : [],
    ),
    omitted: omitted.length > 0 ? `Not drawn: ${omitted.join(', and ')}. They count in their callers.` : undefined,
  };
}

function toFlame(title: string, drawing: Drawing): Flame {
  const components: Flame['components'] = [];
  const indexes = new Map<string, number>();
  // A package's JavaScript and its addon share a name, so the key lists them once.
  const indexOf = ({ component: { name, kind } }: Branch): number =>
    getOrAdd(indexes, name, () => components.push({ name, kind }) - 1);
  const isFolded = [...drawing.stacks.keys()].some((stack) => fromUsersCode(stack).length < stack.length);
  const { samples, amount } = totalOf(drawing.stacks);
  return {
    title,
    folded: toTree(drawing, fromUsersCode, indexOf),
    unfolded: isFolded ? toTree(drawing, (stack) => stack, indexOf) : undefined,
    components,
    unit: amount === samples ? 'samples' : 'time',
    source: `${counted(samples, 'sample')}.`,
  };
}

/** An empty list if there are no samples. */
export function plainFlame(title: string, stacks: Stacks): Flame[] {
  if (!(totalOf(stacks).amount > 0)) return [];
  return [toFlame(title, { stacks, keyOf: labelOf, describe: ({ amount }) => ({ value: amount }) })];
}

/** What the largest process held at its peak, by the stack that allocated it. */
export function heldFlame(samples: Samples): Flame[] {
  const largest = new MemoryCourses(samples.recording).all.at(0);
  const stacks: Stacks = new Map();
  for (const { named, bytes } of largest ? heldAtPeak(largest, samples) : [])
    addWeight(stacks, named.stack, { samples: 0, amount: bytes });
  const source = 'An estimate from sampled allocations, of what was still held at the peak.';
  return plainFlame('held memory', stacks).map((flame) => ({ ...flame, unit: 'bytes', source }));
}

/** The mean call or run of one profile, coloured by how it differs from the other's. */
export function differentialFlame(
  own: CallStacks,
  other: CallStacks,
  keyOf: KeyOf = labelOf,
  per: 'call' | 'run' = 'call',
): Flame[] {
  if (totalOf(own.stacks).amount === 0 || own.calls === 0 || other.calls === 0) return [];
  const flame = toFlame(`${own.name} against ${other.name}`, {
    stacks: own.stacks,
    otherStacks: other.stacks,
    keyOf,
    describe: (here, there) => ({
      value: here.amount / own.calls,
      other: there.amount / other.calls,
      isChanged: exceedsSampling({ ...here, calls: own.calls }, { ...there, calls: other.calls }),
    }),
  });
  return [{ ...flame, against: { name: other.name, per } }];
}

const nodesIn = ({ children }: FlameNode): number => 1 + sumBy(children, nodesIn);

export const countNodes = ({ folded, unfolded }: Flame): number =>
  nodesIn(folded.root) + (unfolded ? nodesIn(unfolded.root) : 0);

/** One graph, with a choice between these views. */
export function flamePanel(flames: Flame[]): Panel {
  return {
    pageOnly: markup`${flames.length > 0 && markup`<h3>Flame graph</h3><div class="flames">${embedded({ flames })}</div>`}`,
  };
}
