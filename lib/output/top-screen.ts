// Lays out `framescope top` for a screen of a given height.
import { partsWords } from '../analysis/findings/memory-words.js';
import type { Top, TopScope } from '../analysis/results/top.js';
import { TELLING_NS } from '../analysis/scopes/open-calls.js';
import { sumBy } from '../base/collections.js';
import { commandLine } from '../base/command-line.js';
import { formatCount, formatPercent, formatTime, MISSING } from '../base/numbers.js';
import { labelWords } from '../protocol/labels.js';
import { STAGE_STATES } from '../protocol/stage-states.js';
import type { FollowedProcess } from '../recording/latest.js';
import { scopeTitle } from '../recording/scope-data.js';
import { mainFunction } from './function-tables.js';
import { narrowed, paragraph, printable, sections, shortened, table, terminalWidth, widthOf } from './terminal.js';

const BARS = '▁▂▃▄▅▆▇█';
// A terminal with at least `columns` gets `bars` bars. Each number of bars must divide a trend's number of steps.
const SPARKLINES = [
  { columns: 140, bars: 40 },
  { columns: 100, bars: 20 },
  { columns: 0, bars: 10 },
];
// A name takes at most this share of a line.
const NAME_SHARE = 0.28;
const KEPT_END = 6;

const STATES: Record<FollowedProcess['state'], string> = {
  running: 'running',
  ended: 'ended',
  died: 'died',
  unknown: 'no longer writing',
};

interface List {
  title?: string;
  header: string[];
  rows: string[][];
  textColumns: number;
  /** What a narrow screen leaves out, in this order. */
  spare: string[];
}

/** The bars start at 0, so that steady calls make a level line. */
function sparkline(trend: TopScope['trend'], bars: number): string {
  const steps = trend.length / bars;
  const longest = Array.from({ length: bars }, (_, bar) =>
    Math.max(...trend.slice(bar * steps, (bar + 1) * steps).map((ns) => ns ?? -1)),
  );
  const most = Math.max(1, ...longest);
  return longest.map((ns) => (ns < 0 ? ' ' : BARS[Math.round(((BARS.length - 1) * ns) / most)])).join('');
}

const cellWidth = (): number => Math.floor(NAME_SHARE * terminalWidth());
const cell = (text: string): string => shortened(printable(text), cellWidth());

/** Scopes differ in their own names, so a name that is too long loses its domain first, and then its middle. */
function nameCell(fullName: string): string {
  const name = [fullName, `…${fullName.slice(Math.max(0, fullName.indexOf(':')))}`].find(
    (each) => !cell(each).endsWith('…'),
  );
  if (name !== undefined) return cell(name);
  const end = Array.from(printable(fullName)).slice(-KEPT_END).join('');
  const room = cellWidth() - widthOf(end);
  return shortened(printable(fullName.slice(fullName.indexOf(':') + 1)), Math.max(2, room)) + end;
}

function headline({ processes, lastNs }: Top): string {
  const [{ pid, command, state }] = processes;
  const who =
    processes.length === 1
      ? `Process ${pid}, ${STATES[state]}`
      : Object.entries(STATES)
          .map(([each, words]) => [processes.filter((process) => process.state === each).length, words] as const)
          .flatMap(([count, words]) => (count > 0 ? `${count} ${words}` : []))
          .join(', ')
          .replace(/^/, 'Processes: ');
  return shortened(printable(`${who}. The last ${formatTime(lastNs)} of: ${commandLine(command)}`));
}

function listsOf(top: Top): List[] {
  const { scopes, stages, slowFrames, openCalls, processes } = top;
  const bars = SPARKLINES.find(({ columns }) => terminalWidth() >= columns)?.bars ?? 0;
  const hasFailed = scopes.some(({ failed }) => failed > 0);
  const threadCell = (label: string): string =>
    processes.some(({ pid }) => String(pid) === label) ? `main${processes.length > 1 ? ` ${label}` : ''}` : cell(label);
  return [
    {
      header: ['scope', 'cause', 'longest call', 'calls/s', 'p50', 'p99', 'late', ...(hasFailed ? ['failed'] : [])],
      rows: scopes.map((scope) => [
        nameCell(scopeTitle(scope)),
        scope.cause ?? MISSING,
        sparkline(scope.trend, bars),
        formatCount(scope.perSecond),
        formatTime(scope.p50),
        formatTime(scope.p99),
        formatCount(scope.late?.calls ?? null),
        ...(hasFailed ? [formatCount(scope.failed)] : []),
      ]),
      textColumns: 3,
      spare: ['longest call', 'p50', 'cause', 'late'],
    },
    {
      header: ['stage', ...STAGE_STATES],
      rows: stages.map((stage) => [nameCell(stage.name), ...STAGE_STATES.map((state) => formatPercent(stage[state]))]),
      textColumns: 1,
      spare: ['blocked'],
    },
    {
      title: 'Latest slow frames',
      header: ['scope', 'frame', 'label', 'cause', 'function', 'thread', 'time', 'ago'],
      rows: slowFrames.map(({ scope, frame, labels, cause, functions, thread, elapsed, agoNs }) => [
        nameCell(scope),
        String(frame),
        cell(labelWords(labels)),
        cause,
        cell(mainFunction(functions, cellWidth())),
        threadCell(thread),
        formatTime(elapsed),
        formatTime(agoNs),
      ]),
      textColumns: 6,
      spare: ['thread', 'ago', 'cause', 'function', 'label'],
    },
    {
      title: openCalls.some(({ state }) => state === 'running') ? 'Open calls' : 'Calls that never ended',
      header: ['scope', 'frame', 'label', 'function', 'thread', 'at least'],
      rows: openCalls.map(({ scope, frame, labels, functions, thread, openNs }) => [
        nameCell(scope),
        String(frame),
        cell(labelWords(labels)),
        cell(mainFunction(functions, cellWidth())),
        threadCell(thread),
        formatTime(openNs < TELLING_NS ? null : openNs),
      ]),
      textColumns: 5,
      spare: ['thread', 'function', 'label'],
    },
  ].filter(({ rows }) => rows.length > 0);
}

function linesOf({ title, header, rows, textColumns, spare }: List, shown: number): string[] {
  const empty = header.filter((_, column) => rows.every((row) => row[column] === ''));
  const filled = [header, ...rows.slice(0, shown)].map((row) =>
    row.filter((_, column) => !empty.includes(header[column])),
  );
  const cells = narrowed(
    filled,
    spare.filter((heading) => !empty.includes(heading)),
  );
  const texts = header.slice(0, textColumns).filter((heading) => cells[0].includes(heading)).length;
  return [
    ...(title ? [title] : []),
    ...table(cells, texts),
    ...(shown < rows.length ? [`  and ${formatCount(rows.length - shown)} more`] : []),
  ];
}

/** The longest list gives up rows first, so that every list stays visible. */
export function topLines(top: Top, height = Infinity): string[] {
  const lists = listsOf(top);
  const idle = top.scopes.length + top.stages.length === 0 ? ['No call ended in that time.'] : [];
  const head = [
    headline(top),
    ...(top.limit.kind === 'unknown' && top.bottleneck === null ? [] : paragraph(top.limit.headline)),
    ...(top.memory.other === undefined ? [] : [shortened(`Memory: ${partsWords(top.memory)}`)]),
    ...top.warnings.flatMap(({ message }) => paragraph(message, '! ', '  ')),
    ...idle,
  ];
  const shown = lists.map(({ rows }) => Math.min(rows.length, height));
  const layOut = (): string[] => sections(head, ...lists.map((list, index) => linesOf(list, shown[index])));
  let lines = layOut();
  while (lines.length > height && sumBy(shown, (rows) => rows) > lists.length) {
    shown[shown.lastIndexOf(Math.max(...shown))]--;
    lines = layOut();
  }
  return (lines.length > height ? lines.filter((line) => line !== '') : lines).slice(0, height);
}
