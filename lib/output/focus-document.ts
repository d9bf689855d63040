import type { Contrasted, FocusResult } from '../analysis/stacks/focus-result.js';
import { formatCount, formatPercent } from '../base/numbers.js';
import { counted } from '../base/words.js';
import { figure, functionCell, type Panel, type Section } from './document.js';
import { type FunctionRow, functionTable, hottestTable } from './function-tables.js';

function contrastTable(where: string, here: FocusResult, there: Contrasted | undefined): Panel[] {
  const title = `Hotter than ${where}`;
  if (!there || there.samples === 0 || here.samples === 0) return [];
  const hotter = there.functions.filter(({ isHotter }) => isHotter);
  if (hotter.length === 0) return [{ notes: [`${title}: no function, as far as the samples show.`] }];
  const rows = hotter.map(({ name, self, otherSelf }): FunctionRow => [
    functionCell(name),
    ...[self, otherSelf].map((share) => figure(share, formatPercent)),
    ...[(self * here.samples) / here.calls, (otherSelf * there.samples) / there.calls].map((samples) =>
      figure(samples, formatCount),
    ),
  ]);
  const size = `${counted(there.samples, 'sample')} in ${counted(there.calls, 'call')}`;
  return [
    functionTable(`${title} (${size})`, ['self', `self ${where}`, 'samples a call', `samples ${where}`], rows, 5),
  ];
}

export function focusDocument(result: FocusResult, flames: Panel): Section[] {
  const { scope, frames, calls, samples, tool, event, frequency } = result;
  return [
    {
      title: `${scope ?? 'All frame scopes'}: ${counted(samples, 'sample')} in ${counted(calls, 'call')} of ${counted(frames.length, 'frame')}`,
      isOpen: true,
      panels: [
        { notes: [`Sampled by ${tool}, on ${event} at ${formatCount(frequency)} Hz.`] },
        flames,
        hottestTable(result.functions, 12, ({ name }) => name),
        ...contrastTable('in ordinary frames', result, result.ordinary),
        ...contrastTable('on the other side', result, result.versus),
      ],
    },
  ];
}
