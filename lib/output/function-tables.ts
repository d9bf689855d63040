// The parts of a report and a comparison that list functions.
import { STALL_NS } from '../protocol/causes.js';
import { labelWords } from '../protocol/labels.js';
import { type OpenCall, TELLING_NS } from '../analysis/scopes/open-calls.js';
import type { FewCalls } from '../analysis/stacks/few-calls.js';
import type { FunctionComparison } from '../analysis/stacks/function-comparison.js';
import type { HotFunction } from '../analysis/stacks/stacks.js';
import type { StacksReport } from '../analysis/stacks/stacks-report.js';
import { formatCount, formatPercent, formatTime } from '../base/numbers.js';
import { counted } from '../base/words.js';
import { labelOf } from '../symbols/functions.js';
import { type Cell, figure, type Figure, functionCell, type Section, type Table } from './document.js';
import { shortened } from './terminal.js';

const NAME_WIDTH = { table: 64, column: 32 };
// A call's row names a function only if the function's own time is this share of the call.
const LEAST_SELF = 0.3;

export type FunctionRow = [name: Figure, ...Cell[]];

/** The terminal shortens the names, since C++ names can fill a screen. The JSON has them whole. */
export function functionTable(title: string, columns: string[], rows: FunctionRow[], count: number): Table {
  const brief = rows.slice(0, count).map(([name, ...rest]) => [shortened(name.text, NAME_WIDTH.table), ...rest]);
  return { title, header: ['', ...columns], rows, brief };
}

/** Pass `nameOf` if the names already include their file and line. */
export function hottestTable(functions: HotFunction[], count: number, nameOf = labelOf): Table {
  const rows = functions.map((each): FunctionRow => [
    functionCell(nameOf(each), 2 * (each.guessed ?? 0) > each.total ? ' ~' : ''),
    figure(each.self, formatPercent),
    figure(each.total, formatPercent),
  ]);
  return functionTable('Hottest functions', ['self', 'total'], rows, count);
}

/** The function to name in the row of one call or stall. Empty if none dominates. */
export function mainFunction(functions: HotFunction[] = [], width = NAME_WIDTH.column): string {
  const hottest = functions.at(0);
  if (!hottest || hottest.self < LEAST_SELF) return '';
  return labelOf(hottest).length > width ? shortened(hottest.name, width) : labelOf(hottest);
}

/** `6 frames`, or `7 of the 1,080 calls` */
export const fewCallsWords = ({ frames, calls, among }: FewCalls): string =>
  frames ? counted(frames.length, 'frame') : `${formatCount(calls)} of the ${counted(among, 'call')}`;

export function changedFunctionsTable(functions: FunctionComparison[] = [], per: 'call' | 'run' = 'call'): Table {
  const hasFewCalls = functions.some(({ mostlyIn }) => mostlyIn);
  const largestFirst = functions.toSorted((a, b) => Math.abs(b.diff) - Math.abs(a.diff));
  const rows = largestFirst.map(({ mostlyIn, ...each }): FunctionRow => [
    functionCell(labelOf(each)),
    ...[each.base, each.new, each.diff].map((ns) => figure(ns, formatTime)),
    ...(hasFewCalls ? [mostlyIn ? `${fewCallsWords(mostlyIn)}, ${formatTime(mostlyIn.diff)} each` : ''] : []),
  ]);
  const columns = ['base', 'new', 'diff', ...(hasFewCalls ? ['mostly in'] : [])];
  return functionTable(`Functions whose own time changed, in the mean ${per}`, columns, rows, 8);
}

export function openCallSection(calls: OpenCall[], limit: number, nameOfThread: (label: string) => string): Section {
  // A frame that has only just begun is not listed, unless its process died in it.
  const shown = calls.filter(({ openNs, state }) => openNs >= STALL_NS || state === 'died');
  const rows = shown.map(({ scope, frame, labels, thread, openNs, functions }) => [
    scope,
    [frame, labelWords(labels)].filter((each) => each !== '').join(', '),
    nameOfThread(thread),
    figure(openNs < TELLING_NS ? null : openNs, formatTime),
    mainFunction(functions),
  ]);
  const header = ['scope', 'frame', 'thread', 'at least', 'function'];
  const title = shown.some(({ state }) => state === 'running') ? 'Calls that are still open' : 'Calls that never ended';
  return { title, panels: [{ header, rows, brief: rows.slice(0, limit) }] };
}

export function stacksSection(stacks: StacksReport | undefined, shownFunctions: number, isAll: boolean): Section {
  if (!stacks) return { panels: [] };
  const { samples, frequency, threads, isKernelHidden, functions, addresses } = stacks;
  const ways = [threads.perf > 0 && 'perf_event_open', threads.timer > 0 && 'timers'].filter(Boolean).join(' and ');
  const nameless = (isAll ? addresses : []).map(({ name, self }): FunctionRow => [
    functionCell(name),
    figure(self, formatPercent),
  ]);
  const notes = [
    ways && `Taken by ${ways} at ${formatCount(frequency)} Hz. A function marked ~ was mostly found by a guess.`,
    isKernelHidden && 'This user may not sample the kernel, so its time is seen only in frames that are overdue.',
  ];
  return {
    title: `All threads: ${counted(samples, 'sample')}`,
    panels: [
      hottestTable(functions, shownFunctions),
      functionTable('Hottest code without a name', ['self'], nameless, shownFunctions),
      { notes: notes.flatMap((note) => note || []) },
    ],
  };
}
