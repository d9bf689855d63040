import { type Stacks, totalOf } from '../analysis/stacks/stacks.js';
import { getOrAdd } from '../base/collections.js';
import { formatPercent } from '../base/numbers.js';
import { labelOf, type NamedFunction } from '../symbols/functions.js';
import { type Html, markup } from './html.js';

const LEAST_SHARE = 0.001;
// Browsers flatten elements that are nested more than 512 deep.
const MAX_DEPTH = 200;

interface Branch {
  amount: number;
  children: Map<NamedFunction, Branch>;
}

function treeOf(stacks: Stacks): Branch {
  const root: Branch = { amount: totalOf(stacks).amount, children: new Map() };
  for (const [stack, { amount }] of stacks) {
    let branch = root;
    for (const step of stack.slice(0, MAX_DEPTH)) {
      branch = getOrAdd(branch.children, step.function, () => ({ amount: 0, children: new Map() }));
      branch.amount += amount;
    }
  }
  return root;
}

export function flameGraph(stacks: Stacks): Html {
  const root = treeOf(stacks);
  const draw = (named: NamedFunction, { amount, children }: Branch, parentAmount: number): Html => {
    const shown = [...children]
      .filter(([, child]) => child.amount >= LEAST_SHARE * root.amount)
      .sort(([, a], [, b]) => b.amount - a.amount);
    const [name, language] = [labelOf(named), named.language === 'engine' ? 'native' : named.language];
    return markup`<div style="width:${((100 * amount) / parentAmount).toFixed(3)}%"><button type="button" class="${language}" title="${name}: ${formatPercent(amount / root.amount)}">${name}</button>${
      shown.length > 0 &&
      markup`<div class="callees">${shown.map(([callee, child]) => draw(callee, child, amount))}</div>`
    }</div>`;
  };
  return markup`<h3>Flame graph</h3><p class="note">Callers are above their callees. JavaScript is green, WebAssembly purple, and native code orange. Pick a function to widen it, and "all" to go back.</p>
<div class="flames">${draw({ name: 'all', language: 'native' }, root, root.amount)}</div>`;
}
