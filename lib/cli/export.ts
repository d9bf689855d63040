import { statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { type Command, Option } from 'commander';
import { invalid } from '../base/checks.js';
import { writeNewFile } from '../base/new-file.js';
import type { Recording } from '../recording/model.js';
import { examples } from './arguments.js';
import { printChunks, printLines, printWarnings } from './print.js';
import { addReadingOptions, read, type ReadingOptions, RECORDING_HELP } from './reading.js';

const FORMATS = ['frames', 'csv', 'trace'] as const;

interface Options extends ReadingOptions {
  format: (typeof FORMATS)[number];
  output?: string;
  ranges?: boolean;
}

/** Beside the recording, in the folder that is given, or under the name that is given. */
function csvStem(path: string, output: string | undefined): string {
  const own = resolve(path).replace(/\.(fscope|csv)$/i, '');
  if (output === undefined) return own;
  return output.endsWith('/') || statSync(output, { throwIfNoEntry: false })?.isDirectory()
    ? join(output, basename(own))
    : output.replace(/\.csv$/i, '');
}

async function linesOf(recording: Recording, { format, ranges }: Options): Promise<Iterable<string>> {
  if (format === 'trace') {
    const hasNoStarts =
      recording.processes.length === 0 &&
      recording.scopes.every(({ tables }) => tables.every(({ start }) => start.every(Number.isNaN)));
    if (hasNoStarts)
      throw invalid('A trace needs to know when each call began. Give the CSV file a column named start.');
    return (await import('../output/trace.js')).traceLines(recording);
  }
  const scopes = recording.scopes.filter(({ kind }) => ranges === true || kind === 'frames');
  if (scopes.length === 0)
    recording.warnings.push({
      code: 'no-calls',
      message: 'The recording has no frame calls. --ranges exports plain ranges too.',
    });
  return (await import('../output/frames-csv.js')).framesCsv(recording, scopes);
}

async function exportRecording(path: string, options: Options): Promise<void> {
  const [{ inChunks }, { recordingWarnings }] = await Promise.all([
    import('../output/csv.js'),
    import('../analysis/scope-warnings.js'),
  ]);
  const recording = await read(path, options);
  if (options.format === 'csv')
    printLines((await import('../output/metrics-csv.js')).writeMetricsCsv(recording, csvStem(path, options.output)));
  else if (options.output === undefined) await printChunks(inChunks(await linesOf(recording, options)));
  else writeNewFile(options.output, inChunks(await linesOf(recording, options)));
  printWarnings(recordingWarnings(recording));
}

export function addExport(program: Command): void {
  const formats =
    'frames: a CSV row for each frame call; csv: metrics, samples and statistics in three files; trace: JSON for Perfetto';
  const command = program
    .command('export')
    .summary('write a recording in a form that other tools read')
    .description('Write a recording in a form that other tools read. Times in CSV are in nanoseconds.')
    .argument('<recording>', RECORDING_HELP)
    .addOption(new Option('--format <format>', formats).choices(FORMATS).makeOptionMandatory())
    .option(
      '-o, --output <path>',
      'a new file to write, in place of stdout; for csv, a folder or the start of the names',
    )
    .option('--ranges', 'with --format frames, include the calls of plain ranges')
    .addHelpText(
      'after',
      examples('export rec --format frames -o frames.csv', 'export rec --format trace -o trace.json'),
    )
    .action(exportRecording);
  addReadingOptions(command);
}
