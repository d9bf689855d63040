import { join } from 'node:path';
import { type Command, Option } from 'commander';
import { checkIsFree, writeNewFile } from '../base/new-file.js';
import { commandLine } from '../base/command-line.js';
import { printable } from '../output/terminal.js';
import { type Level, LEVELS } from '../protocol/levels.js';
import { requireProgram, requireTool, type Tool, TOOLS, whyMissing } from '../tools/launch/programs.js';
import { runProgram } from '../tools/launch/run-program.js';
import { REPORT_FORMATS, type ReportFormat } from '../tools/profilers/adapter.js';
import { examples, splitToolArguments } from './arguments.js';
import { printLines, printWarnings, say } from './print.js';

interface Options {
  output: string;
  tool: Tool;
  level: Level;
  reportFormat?: ReportFormat;
  dryRun?: boolean;
}

async function profile(words: string[], { output: folder, dryRun, ...choice }: Options): Promise<void> {
  const [command, extra] = splitToolArguments(words);
  const [{ ARCHIVE, Profiling }, { resultsPage }] = await Promise.all([
    import('../tools/profilers/artifact.js'),
    import('../output/page/results-page.js'),
  ]);
  const page = join(folder, 'index.html');
  if (!dryRun) {
    requireTool(whyMissing(choice.tool));
    requireProgram(command[0]);
    checkIsFree(page);
  }
  const profiling = new Profiling({ ...choice, extra, command, folder });
  printWarnings(profiling.plan.dropped.map((what) => ({ code: 'dropped', message: `${what}.` })));
  if (dryRun) {
    printLines(profiling.commandLines().map(printable));
    return;
  }
  const { profile_data, status, reports, counted, dropped, problems } = await profiling.run(
    async (all, _, env) => (await runProgram(all, { env })).status,
  );
  const facts: [string, string][] = [
    ['Dropped', dropped.join('. ')],
    ['Problems', problems.join('. ')],
  ];
  writeNewFile(page, [
    resultsPage('framescope profile', [
      {
        title: commandLine(profiling.command),
        status: status === 0 ? 'ok' : `status ${status}`,
        profile: profile_data,
        untimed: 'framescope bench times a command',
        archive: ARCHIVE,
        reports,
        counted,
        facts,
      },
    ]),
  ]);
  if (profiling.plan.caution) printWarnings([{ code: 'holds-environment', message: profiling.plan.caution }]);
  for (const problem of problems) say(`${problem}.`);
  say(
    `${status === 0 ? 'wrote' : `the run ended with status ${status}. What was gathered is in`} ${join(folder, ARCHIVE)}`,
  );
  process.exitCode = status;
}

export function addProfile(program: Command): void {
  program
    .command('profile')
    .summary('run any command under a profiler, at a shared level')
    .description(
      "Run any command under perf, nsys, ncu or fapp, and pack the result as BenchKit's portal takes it. Other options before -- pass to the tool.",
    )
    .usage('-o DIR --tool TOOL [options] -- CMD...')
    .argument('<command...>', 'the program and its arguments')
    .requiredOption('-o, --output <dir>', 'the folder for padata.tgz, result.json and index.html')
    .addOption(new Option('--tool <tool>', 'the profiler').choices(TOOLS).makeOptionMandatory())
    .addOption(new Option('--level <level>', 'how much to gather').choices(LEVELS).default('single'))
    .addOption(
      new Option(
        '--report-format <format>',
        "the reports to make (default: text, or both above fapp's single)",
      ).choices(REPORT_FORMATS),
    )
    .option('--dry-run', 'print the commands, and write nothing')
    .allowUnknownOption()
    .addHelpText('after', examples('profile -o out --tool nsys --level standard -- node encode.js'))
    .action(profile);
}
