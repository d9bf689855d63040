import { countSamples, type Stacks } from '../analysis/stacks.js';
import { getOrAdd } from '../base/collections.js';
import { formatPercent } from '../base/numbers.js';
import { type Html, markup } from './html.js';

const LEAST_SHARE = 0.001;
// Browsers flatten elements that are nested more than 512 deep.
const MAX_DEPTH = 200;

interface Branch {
  samples: number;
  children: Map<string, Branch>;
}

function treeOf(stacks: Stacks): Branch {
  const root: Branch = { samples: countSamples(stacks), children: new Map() };
  for (const [folded, samples] of stacks) {
    let branch = root;
    for (const name of folded.split(';', MAX_DEPTH)) {
      branch = getOrAdd(branch.children, name, () => ({ samples: 0, children: new Map() }));
      branch.samples += samples;
    }
  }
  return root;
}

export function flameGraph(stacks: Stacks): Html {
  const root = treeOf(stacks);
  const draw = (name: string, { samples, children }: Branch, parentSamples: number): Html => {
    const shown = [...children]
      .filter(([, child]) => child.samples >= LEAST_SHARE * root.samples)
      .sort(([, a], [, b]) => b.samples - a.samples);
    const language = name.endsWith('(WebAssembly)') ? 'wasm' : /:\d+\)$/.test(name) ? 'script' : 'native';
    return markup`<div style="width:${((100 * samples) / parentSamples).toFixed(3)}%"><button type="button" class="${language}" title="${name}: ${formatPercent(samples / root.samples)}">${name}</button>${
      shown.length > 0 &&
      markup`<div class="callees">${shown.map(([childName, child]) => draw(childName, child, samples))}</div>`
    }</div>`;
  };
  return markup`<h3>Flame graph</h3><p class="note">Callers are above their callees. JavaScript is green, WebAssembly purple, and native code orange. Pick a function to widen it, and "all" to go back.</p>
<div class="flames">${draw('all', root, root.samples)}</div>`;
}

export function* foldedLines(stacks: Stacks): Generator<string> {
  for (const [folded, samples] of [...stacks].sort(([a], [b]) => (a < b ? -1 : 1))) yield `${folded} ${samples}\n`;
}
