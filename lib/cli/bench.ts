import { type Command, InvalidArgumentError } from 'commander';
import { maskStored } from '../base/secrets.js';
import { commandLine } from '../base/command-line.js';
import { printable } from '../output/terminal.js';
import { examples } from './arguments.js';
import { printLines, say } from './print.js';
import { startProgress } from './progress.js';

interface Options {
  shard?: { number: number; count: number };
  tag?: string;
  merge?: boolean;
  dryRun?: boolean;
}

function parseShard(text: string): Options['shard'] {
  const [number, count] = text.split('/').map(Number);
  if (!/^\d+\/\d+$/.test(text) || number < 1 || number > count)
    throw new InvalidArgumentError('Give K/N, where K is from 1 to N.');
  return { number, count };
}

function parseTag(text: string): string {
  if (!/^\w[\w.-]*$/.test(text)) throw new InvalidArgumentError('Use letters, digits, _, . and -.');
  return text;
}

async function bench(path: string, { shard = { number: 1, count: 1 }, tag, merge, dryRun }: Options): Promise<void> {
  const [{ ConfigFile }, { matrixOf }, { isDone }, { jobOf }, { claimFolder, writeTable }, { runInTurn }] =
    await Promise.all([
      import('../tools/harness/config.js'),
      import('../tools/harness/matrix.js'),
      import('../tools/harness/outcome.js'),
      import('../tools/harness/run-row.js'),
      import('../tools/harness/table.js'),
      import('../tools/launch/runner.js'),
    ]);
  const matrix = matrixOf(new ConfigFile(path), tag);
  const own = merge ? [] : matrix.rows.filter((_, index) => index % shard.count === shard.number - 1);
  if (dryRun) {
    const invocations = own.map((row) => row.invocation('{job_dir}', row.id));
    printLines(
      invocations.map(({ profiler, command }) =>
        [profiler && 'prefix' in profiler ? profiler.prefix : [], command]
          .flatMap((words) => (words.length > 0 ? printable(commandLine(maskStored(words, matrix.rootDir))) : []))
          .join(' '),
      ),
    );
    return;
  }

  claimFolder(matrix);
  const waiting = own.filter((row) => !isDone(matrix, row));
  if (waiting.length < own.length)
    say(`${own.length - waiting.length} of ${own.length} rows are done already. Another --tag starts afresh`);
  const progress = await startProgress(waiting.length);
  const failures: string[] = [];
  // Each repeat is a row of its own, so that it can be resumed or given to a shard.
  const jobs = waiting.map((row) => jobOf(matrix, row, (failure) => failures.push(failure)));
  try {
    await runInTurn(jobs, 1, progress.update);
  } finally {
    // An interrupted run still gets the table of the rows that it finished.
    progress.stop();
    const { finished, paths } = writeTable(matrix);
    for (const failure of failures) say(failure);
    say(`the table has ${new Set(finished.map(({ row }) => row)).size} of the ${matrix.rows.length} rows`);
    printLines(paths);
  }
  if (failures.length > 0) process.exitCode = 1;
}

export function addBench(program: Command): void {
  program
    .command('bench')
    .summary('run a matrix of jobs, and tabulate them')
    .description(
      'Run every job, input, parameter and repeat of a YAML file, and write a results table and page. Run it again to resume. The exit status is 1 if a row failed.',
    )
    .argument('<config>', 'the YAML file')
    .option('--shard <k/n>', 'run only the Kth of N slices', parseShard)
    .option('--tag <name>', "names the results, in place of the file's tag", parseTag)
    .option('--merge', 'run nothing, and make the table of all shards in the folder')
    .option('--dry-run', 'check the file, and print the commands')
    .addHelpText('after', examples('bench nightly.yaml', 'bench nightly.yaml --shard 2/8'))
    .action(bench);
}
