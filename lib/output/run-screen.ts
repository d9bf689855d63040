// All that `run` prints fits on one screen, so that the answer is still there when the prompt returns.
import { stripVTControlCharacters } from 'node:util';
import { quote } from 'shlex';
import type { Report } from '../analysis/results/report-shape.js';
import { sumBy } from '../base/collections.js';
import { type Warning, type WarningCode, warningWords } from '../base/warnings.js';
import { counted } from '../base/words.js';
import { answerPanels } from './answer.js';
import { type Section, toLines } from './document.js';
import { printable, widthOf } from './terminal.js';

const SCREEN = { columns: 100, lines: 24 };
// Lines kept free for `run`'s other messages: where it records, and how the command ended.
const OTHER_LINES = 3;
// These warnings are left to `report`. They concern the machine or a table, or repeat what the screen says.
const FOR_REPORT: WarningCode[] = ['no-symbols', 'no-calls', 'low-coverage', 'approximate', 'always-zero', 'stuck'];

/** From the fullest to the barest. `sentences` is how much evidence each finding keeps. */
const LAYOUTS = [
  { sentences: [4, 4, 4], warnings: 2 },
  { sentences: [4, 2, 1], warnings: 2 },
  { sentences: [2, 1, 1], warnings: 1 },
  { sentences: [2, 1, 0], warnings: 0 },
  { sentences: [1, 0, 0], warnings: 0 },
  { sentences: [1, 0], warnings: 0 },
  { sentences: [0], warnings: 0 },
];

export interface RunScreen {
  text: Section[];
  /** The warnings that fit on the screen. */
  warnings: Warning[];
}

function layOut(report: Report, places: string[], { sentences, warnings: most }: (typeof LAYOUTS)[number]): RunScreen {
  const findings = report.findings
    .slice(0, sentences.length)
    .map((finding, index) => ({ ...finding, evidence: finding.evidence.slice(0, sentences[index]) }));
  const warnings = report.warnings.filter(({ code }) => !FOR_REPORT.includes(code));
  const rest = [
    report.findings.length > findings.length && counted(report.findings.length - findings.length, 'finding'),
    warnings.length > most &&
      `${counted(warnings.length - most, 'warning')}: ${[...new Set(warnings.slice(most).map(({ code }) => code))].slice(0, 3).join(', ')}`,
  ].filter(Boolean);
  const more = `More${rest.length > 0 ? ` (${rest.join('; ')})` : ''}: ${places.join(', or ')}`;
  return {
    text: [{ panels: answerPanels({ ...report, findings }, { last: more }) }],
    warnings: warnings.slice(0, most),
  };
}

function heightOf({ text, warnings }: RunScreen): number {
  const lines = [
    ...toLines(text).map(stripVTControlCharacters),
    ...warnings.map((each) => printable(`framescope: ${warningWords(each)}`)),
  ];
  return sumBy(lines, (line) => Math.max(1, Math.ceil(widthOf(line) / SCREEN.columns)));
}

export function runScreen(report: Report, folder: string, page: string): RunScreen {
  const screens = LAYOUTS.map((layout) => layOut(report, [`framescope report ${quote(folder)}`, page], layout));
  return screens.find((screen) => heightOf(screen) <= SCREEN.lines - OTHER_LINES) ?? screens[screens.length - 1];
}
