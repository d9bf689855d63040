// Sums stacks into a tree of calls, and chooses the branches that a flame graph has room for.
import { type Component, componentOfFunction } from '../../analysis/stacks/components.js';
import { isRuntime, isUsersOwn } from '../../analysis/stacks/plumbing.js';
import {
  type KeyOf,
  type Stack,
  type Stacks,
  totalOf,
  type Weight,
  withAddress,
} from '../../analysis/stacks/stacks.js';
import { getOrAdd, groupBy, mostOf } from '../../base/collections.js';
import type { NamedFunction } from '../../symbols/functions.js';

export const LEAST_SHARE = 0.001;
export const MOST_DEPTH = 200;

export interface Branch extends Weight {
  named: NamedFunction;
  component: Component;
  /** This function or one of its callees is the user's own code. */
  hasOwnCode: boolean;
  parent: Branch | undefined;
  children: Map<string, Branch>;
}

/**
 * The index of the first row that gets the colour of `counted`, the component that the stack's time is counted for. The
 * program's JavaScript and its callers are coloured by whose code they are.
 */
function firstCountedRow(steps: Stack, counted: Component): number {
  // The collector or a RegExp may end a stack, but it does not own the libraries above it.
  const keepsItsOwn = (named: NamedFunction): boolean =>
    !isRuntime(named) && (named.language === 'script' || counted.kind === 'runtime');
  return steps.findLastIndex((step) => keepsItsOwn(step.function)) + 1;
}

/** `shorten` gives the rows that are shown of a stack. */
export function treeOf(stacks: Stacks, keyOf: KeyOf, shorten: (stack: Stack) => Stack): Branch {
  const newBranch = (named: NamedFunction, component: Component, parent?: Branch): Branch => ({
    named,
    component,
    hasOwnCode: false,
    samples: 0,
    amount: 0,
    parent,
    children: new Map(),
  });
  const root = { ...newBranch({ name: 'all', language: 'engine' }, { name: '', kind: 'other' }), ...totalOf(stacks) };
  for (const [stack, { samples, amount }] of stacks) {
    const steps = withAddress(shorten(stack));
    const { component: counted } = stack[stack.length - 1];
    const firstCounted = counted ? firstCountedRow(steps, counted) : Infinity;
    const lastOwn = steps.findLastIndex((step) => isUsersOwn(step.function));
    let branch = root;
    for (const [depth, { function: named }] of steps.slice(0, MOST_DEPTH).entries()) {
      const own = componentOfFunction(named, branch.component);
      const component = counted && depth >= firstCounted ? counted : own;
      branch = getOrAdd(branch.children, keyOf(named), () => newBranch(named, component, branch));
      // A function that works for several components belongs to its own library.
      if (branch.component.name !== component.name) branch.component = own;
      branch.hasOwnCode ||= depth <= lastOwn;
      branch.samples += samples;
      branch.amount += amount;
    }
  }
  return root;
}

export function branchesOf(root: Branch): Branch[] {
  const all = [root];
  for (const branch of all) for (const child of branch.children.values()) all.push(child);
  return all;
}

/** The branches that are wide enough, and each `listed` function's widest, so that a table always leads to a box. */
export function drawnBranches(root: Branch, keyOf: KeyOf, listed: Set<string>): Set<Branch> {
  const all = branchesOf(root);
  const drawn = new Set(all.filter(({ amount }) => amount >= LEAST_SHARE * root.amount));
  for (const [key, alike] of groupBy(all, ({ named }) => keyOf(named))) {
    if (!listed.has(key)) continue;
    for (let branch = mostOf(alike, ({ amount }) => amount); branch; branch = branch.parent) drawn.add(branch);
  }
  return drawn;
}
