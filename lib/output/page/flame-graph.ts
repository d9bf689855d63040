// Stacks as the tree that a flame graph draws.
import { exceedsSampling } from '../../analysis/stacks/function-comparison.js';
import { type Stacks, totalOf, type Weight, withAddress } from '../../analysis/stacks/stacks.js';
import { getOrAdd } from '../../base/collections.js';
import { formatPercent } from '../../base/numbers.js';
import { counted } from '../../base/words.js';
import { labelOf, type NamedFunction } from '../../symbols/functions.js';
import type { Panel } from '../document.js';
import type { Flame, FlameNode } from './data.js';
import { embedded } from './embedded.js';
import { markup } from './html.js';

const LEAST_SHARE = 0.001;
const MOST_DEPTH = 200;
// One or two samples can fall anywhere.
const LEAST_SAMPLES = 3;

/** The samples of so many calls. */
export interface CallStacks {
  name: string;
  stacks: Stacks;
  calls: number;
}

interface Branch extends Weight {
  named: NamedFunction;
  children: Map<string, Branch>;
}

type KeyOf = (named: NamedFunction) => string;

const newBranch = (named: NamedFunction): Branch => ({ named, samples: 0, amount: 0, children: new Map() });

function treeOf(stacks: Stacks, keyOf: KeyOf): Branch {
  const root = { ...newBranch({ name: 'all', language: 'engine' }), ...totalOf(stacks) };
  for (const [stack, { samples, amount }] of stacks) {
    let branch = root;
    for (const { function: named } of withAddress(stack).slice(0, MOST_DEPTH)) {
      branch = getOrAdd(branch.children, keyOf(named), () => newBranch(named));
      branch.samples += samples;
      branch.amount += amount;
    }
  }
  return root;
}

/** `describe` gives a branch's figures, beside the same path in the other tree. */
function toFlame(
  title: string,
  stacks: Stacks,
  keyOf: KeyOf,
  describe: (own: Weight, other: Weight) => Pick<FlameNode, 'value' | 'other' | 'isChanged'>,
  otherStacks: Stacks = new Map(),
): Flame {
  const tree = treeOf(stacks, keyOf);
  let dropped = 0;
  function toNode(own: Branch, other = newBranch(own.named)): FlameNode {
    const kept = [...own.children].filter(([, { amount }]) => amount >= LEAST_SHARE * tree.amount);
    dropped += own.children.size - kept.length;
    const children = kept
      .sort(([, a], [, b]) => b.amount - a.amount)
      .map(([key, child]) => toNode(child, other.children.get(key)));
    return { name: labelOf(own.named), language: own.named.language, ...describe(own, other), children };
  }
  const root = toNode(tree, treeOf(otherStacks, keyOf));
  const omitted = [
    dropped > 0 && `${counted(dropped, 'path')} under ${formatPercent(LEAST_SHARE)}`,
    [...stacks.keys()].some(({ length }) => length > MOST_DEPTH) && `calls over ${MOST_DEPTH} deep`,
  ].filter(Boolean);
  return {
    title,
    root,
    samples: tree.samples,
    isTime: tree.amount !== tree.samples,
    omitted: omitted.length > 0 ? `Not drawn: ${omitted.join(', and ')}. That time shows in the callers.` : undefined,
  };
}

/** An empty list if there are no samples. */
export function plainFlame(title: string, stacks: Stacks): Flame[] {
  return totalOf(stacks).amount > 0 ? [toFlame(title, stacks, labelOf, ({ amount }) => ({ value: amount }))] : [];
}

/** The mean call of one profile, coloured by how it differs from the other's. `keyOf` says which functions are the same. */
export function differentialFlame(own: CallStacks, other: CallStacks, keyOf: KeyOf = labelOf): Flame[] {
  if (totalOf(own.stacks).amount === 0 || own.calls === 0 || other.calls === 0) return [];
  const flame = toFlame(
    `${own.name} against ${other.name}`,
    own.stacks,
    keyOf,
    (here, there) => ({
      value: here.amount / own.calls,
      other: there.amount / other.calls,
      isChanged:
        here.samples + there.samples >= LEAST_SAMPLES &&
        exceedsSampling({ ...here, calls: own.calls }, { ...there, calls: other.calls }),
    }),
    other.stacks,
  );
  return [{ ...flame, against: other.name }];
}

export const countNodes = ({ children }: FlameNode): number =>
  children.reduce((count, child) => count + countNodes(child), 1);

/** One graph, with a choice between these views. */
export function flamePanel(flames: Flame[]): Panel {
  return {
    pageOnly: markup`${flames.length > 0 && markup`<h3>Flame graph</h3><div class="flames">${embedded({ flames })}</div>`}`,
  };
}
