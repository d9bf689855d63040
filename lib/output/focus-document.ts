import type { Contrasted, FocusResult } from '../analysis/focus-result.js';
import type { Stacks } from '../analysis/stacks.js';
import { formatCount, formatPercent } from '../base/numbers.js';
import { counted } from '../base/words.js';
import { type Cell, figure, type Panel, type Section, type Table } from './document.js';
import { flameGraph } from './flame-graph.js';

const NAME_WIDTH = 64;

/** C++ names can fill a screen. The page and the JSON have them whole. */
function brief(rows: [string, ...Cell[]][], count: number): Cell[][] {
  return rows
    .slice(0, count)
    .map(([name, ...rest]) => [name.length > NAME_WIDTH ? `${name.slice(0, NAME_WIDTH - 1)}…` : name, ...rest]);
}

function hottestTable({ functions }: FocusResult): Table {
  const rows = functions.map(({ name, self, total }): [string, ...Cell[]] => [
    name,
    figure(self, formatPercent),
    figure(total, formatPercent),
  ]);
  return { title: 'Hottest functions', header: ['', 'self', 'total'], rows, brief: brief(rows, 12) };
}

function contrastTable(title: string, here: FocusResult, there: Contrasted | undefined): Panel[] {
  if (!there || there.samples === 0 || here.samples === 0) return [];
  const hotter = there.functions.filter(({ excess }) => excess > 0);
  if (hotter.length === 0) return [{ notes: [`${title}: no function.`] }];
  const rows = hotter.map(({ name, self, otherSelf }): [string, ...Cell[]] => [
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
      brief: brief(rows, 5),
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
        hottestTable(result),
        ...contrastTable('Hotter than in ordinary frames', result, result.ordinary),
        ...contrastTable('Hotter than on the other side', result, result.versus),
      ],
    },
  ];
}
