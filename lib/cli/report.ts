import { setFlagsFromString } from 'node:v8';
import type { Command } from 'commander';
import type { Budgets } from '../analysis/scopes/budgets.js';
import { MOST_LISTED } from '../analysis/results/listing.js';
import type { ReportOptions } from '../analysis/results/report.js';
import type { Report } from '../analysis/results/report-shape.js';
import { invalid } from '../base/checks.js';
import { commandLine } from '../base/command-line.js';
import { formatPercent } from '../base/numbers.js';
import { counted } from '../base/words.js';
import type { ReadingOptions } from '../recording/open.js';
import { examples, percentage, wholeNumber } from './arguments.js';
import { budgetOption, everyOption, journeyOption } from './judging.js';
import { addPresentOptions, markdownOption, present, type PresentOptions } from './present.js';
import { say } from './print.js';
import { withReadingBar } from './progress.js';
import { addReadingOptions, addWindowOptions, RECORDING_HELP } from './reading.js';

/** The command, without the folder of its program, which nobody types. A CSV file has none. */
function titleOf({ processes }: Report, path: string): string {
  const command = processes.at(0)?.command;
  return command?.length ? commandLine(command).replace(/^\/\S*\//, '') : `framescope report: ${path}`;
}

interface Options extends PresentOptions, ReadingOptions, Omit<ReportOptions, 'budgetMs' | 'everyMs'> {
  budget?: Budgets;
  every?: Budgets;
  failLate?: number;
  all?: boolean;
  /** For `run`, which has a page. */
  isOneScreen?: boolean;
}

function failLate({ scopes, journeys }: Report, percent: number, isBudgetGiven: boolean): void {
  const judged = [
    ...scopes.flatMap(({ name, calls, late, cadence }) => {
      const [lateCalls, missed] = [late?.calls ?? 0, cadence?.isDeclared ? cadence.missed : undefined];
      const share = missed ? (lateCalls + missed) / (calls + missed) : (late?.share ?? 0);
      const faults = [late && counted(lateCalls, 'late frame'), missed !== undefined && counted(missed, 'missed tick')];
      return faults.some(Boolean) ? { name, share, faults: faults.filter(Boolean).join(' and ') } : [];
    }),
    ...journeys.flatMap(({ name, late }) =>
      late ? { name, share: late.share, faults: counted(late.calls, 'late frame') } : [],
    ),
  ];
  if (judged.length === 0)
    throw invalid(
      isBudgetGiven
        ? '--fail-late could never fail, because no frame was recorded that --budget or --every holds for.'
        : '--fail-late could never fail, because no frame has a budget. Give --budget or --every, or declare budgetMs.',
    );
  for (const { name, faults, share } of judged) {
    // The product of a share can be a rounding error above the percentage that it equals.
    if (100 * share - percent < 1e-9) continue;
    say(`${name} has ${faults}, ${formatPercent(share)} of all, which is above ${percent}%`);
    process.exitCode = 1;
  }
}

export async function report(path: string, options: Options): Promise<void> {
  const [{ reportRecording }, { reportDocument }, { runScreen }] = await Promise.all([
    import('../analysis/results/from-files.js'),
    import('../output/report-document.js'),
    import('../output/run-screen.js'),
  ]);
  // V8 lets its heap grow to four times what is alive, and a long reading fills that with the labels of past calls.
  setFlagsFromString('--heap-growing-percent=50');
  const { budget, every, failLate: latePercent } = options;
  const { result, recording } = await withReadingBar((onProgress) =>
    reportRecording(path, { ...options, budgetMs: budget, everyMs: every }, onProgress),
  );
  const screen = options.isOneScreen && !options.json ? runScreen(result, path, options.html ?? '') : undefined;
  await present(
    {
      title: titleOf(result, path),
      result,
      warnings: screen?.warnings,
      textOf: () => screen?.text ?? reportDocument(result, options),
      pageOf: async () => (await import('../output/page/report-page.js')).reportPage(result, recording, options.limit),
      judge() {
        if (latePercent !== undefined) failLate(result, latePercent, (budget ?? every) !== undefined);
      },
    },
    options,
  );
}

export function addReport(program: Command): void {
  const command = program
    .command('report')
    .summary('say what limits a recorded run, and which frames were slow')
    .description(
      "Say what limits the run, which frames were slow or late, and why. Each scope's times, causes and slowest frames follow.",
    )
    .argument('<recording>', RECORDING_HELP)
    .addOption(budgetOption())
    .addOption(everyOption())
    .option(
      '--fail-late <percent>',
      'exit with 1 if more than this share of any scope or journey is late, or misses a declared tick',
      percentage(100),
    )
    .addOption(journeyOption())
    .option('--limit <n>', 'how many slowest frames and stalls to list (default: 10)', wholeNumber(1, MOST_LISTED))
    .option('--all', 'also show what-if, correlations, and the built-in gauges')
    .addOption(markdownOption())
    .addHelpText(
      'after',
      examples(
        'report rec',
        'report rec --budget decode=16.7 --fail-late 1',
        'report rec --journey read,filter,write',
        'report frames.csv --html report.html',
      ),
    )
    .action(report);
  addWindowOptions(addReadingOptions(addPresentOptions(command)));
}
