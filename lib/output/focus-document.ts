import type { Contrasted, FocusResult } from '../analysis/focus-result.js';
import type { Stacks } from '../analysis/stacks/stacks.js';
import { formatCount, formatPercent } from '../base/numbers.js';
import { counted } from '../base/words.js';
import { figure, type Panel, type Section } from './document.js';
import { flameGraph } from './flame-graph.js';
import { briefFunctions, type FunctionRow, hottestTable } from './function-tables.js';

function contrastTable(title: string, here: FocusResult, there: Contrasted | undefined): Panel[] {
  if (!there || there.samples === 0 || here.samples === 0) return [];
  const hotter = there.functions.filter(({ excess }) => excess > 0);
  if (hotter.length === 0) return [{ notes: [`${title}: no function.`] }];
  const rows = hotter.map(({ name, self, otherSelf }): FunctionRow => [
    name,
    ...[self, otherSelf].map((share) => figure(share, formatPercent)),
    ...[(self * here.samples) / here.calls, (otherSelf * there.samples) / there.calls].map((samples) =>
      figure(samples, formatCount),
    ),
  ]);
  return [
    {
      title: `${title} (${counted(there.samples, 'sample')} in ${counted(there.calls, 'call')})`,
      header: ['', 'self', 'there', 'samples a call', 'there'],
      rows,
      brief: briefFunctions(rows, 5),
    },
  ];
}

/** With the stacks, it has a flame graph for the page. */
export function focusDocument(result: FocusResult, stacks?: Stacks): Section[] {
  const { scope, frames, calls, samples, tool, event, frequency } = result;
  return [
    {
      title: `${scope ?? 'All frame scopes'}: ${counted(samples, 'sample')} in ${counted(calls, 'call')} of ${counted(frames.length, 'frame')}`,
      panels: [
        { notes: [`Sampled by ${tool}, on ${event} at ${formatCount(frequency)} Hz.`] },
        ...(stacks && samples > 0 ? [{ pageOnly: flameGraph(stacks) }] : []),
        hottestTable(result.functions, 12, ({ name }) => name),
        ...contrastTable('Hotter than in ordinary frames', result, result.ordinary),
        ...contrastTable('Hotter than on the other side', result, result.versus),
      ],
    },
  ];
}
