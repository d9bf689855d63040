import { type Command, Option } from 'commander';
import { statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { invalid } from '../base/checks.js';
import { checkIsFree, newFileSteps } from '../base/new-file.js';
import type { Warning } from '../base/warnings.js';
import { csvPathsOf } from '../protocol/file-names.js';
import type { Recording } from '../recording/model.js';
import type { ReadingOptions } from '../recording/open.js';
import type { ProgressListener } from '../recording/progress.js';
import { examples } from './arguments.js';
import { runInterruptibly } from './interruptible.js';
import { journeyOption } from './judging.js';
import { printChunks, printLines, printWarnings } from './print.js';
import { withReadingBar } from './progress.js';
import { addReadingOptions, addWindowOptions, RECORDING_HELP } from './reading.js';

const FORMATS = ['frames', 'csv', 'trace', 'pprof', 'folded', 'heap'] as const;

interface Options extends ReadingOptions {
  format: (typeof FORMATS)[number];
  output?: string;
  ranges?: boolean;
  journey?: string[];
}

/** Beside the recording, in the folder that is given, or under the name that is given. */
function csvStem(path: string, output: string | undefined): string {
  const own = resolve(path).replace(/\.(fscope|csv)$/i, '');
  if (output === undefined) return own;
  return output.endsWith('/') || statSync(output, { throwIfNoEntry: false })?.isDirectory()
    ? join(output, basename(own))
    : output.replace(/\.csv$/i, '');
}

async function exportMetrics(recording: Recording, stem: string): Promise<Warning[]> {
  const [{ MetricTables }, { approximationWarnings }] = await Promise.all([
    import('../output/metrics-csv.js'),
    import('../analysis/scopes/scope-warnings.js'),
  ]);
  const tables = new MetricTables(recording);
  await runInterruptibly(tables.writeSteps(stem));
  return approximationWarnings(tables.allStats());
}

function write(chunks: Iterable<string | Uint8Array>, output: string | undefined): Promise<void> {
  return output === undefined ? printChunks(chunks) : runInterruptibly(newFileSteps([[output, chunks]]));
}

async function exportLines(recording: Recording, { format, ranges, output, journey }: Options): Promise<Warning[]> {
  const [{ inChunks }, { rowScopes }, { framesCsv }, { traceLines }, { Arrows }] = await Promise.all([
    import('../output/csv.js'),
    import('../analysis/scopes/call-rows.js'),
    import('../output/frames-csv.js'),
    import('../output/trace.js'),
    import('../output/trace-arrows.js'),
  ]);
  const scopes = rowScopes(recording, ranges);
  const arrows = format === 'trace' ? new Arrows(recording, journey) : undefined;
  const chunks = inChunks(arrows ? traceLines(recording, arrows) : framesCsv(recording, scopes));
  await write(chunks, output);
  if (arrows ?? scopes.length > 0) return arrows?.warnings ?? [];
  const where = recording.window ? 'window' : 'recording';
  return [{ code: 'no-calls', message: `The ${where} has no frame calls. --ranges exports plain ranges too.` }];
}

async function exportStacks(recording: Recording, { format, output }: Options): Promise<Warning[]> {
  const [{ Samples }, { toHeapPprof, toPprof }, { foldedRecording }] = await Promise.all([
    import('../analysis/stacks/samples.js'),
    import('../output/pprof.js'),
    import('../output/folded.js'),
  ]);
  const samples = new Samples(recording);
  if (samples.isEmpty)
    throw invalid(`--format ${format} needs stacks, and this recording has none. Record it with --stacks.`);
  if (format === 'heap' && !recording.memories.some(({ holdings }) => holdings.length > 0))
    throw invalid('--format heap needs sampled allocations, and this recording has none. Record it with `run`.');
  const encode = format === 'heap' ? toHeapPprof : toPprof;
  await write(format === 'folded' ? foldedRecording(samples) : [encode(samples)], output);
  return samples.warnings;
}

async function exportRecording(path: string, options: Options): Promise<void> {
  const [{ openRecording }, { recordingWarnings }] = await Promise.all([
    import('../recording/open.js'),
    import('../analysis/scopes/scope-warnings.js'),
  ]);
  const { format, output, journey } = options;
  if (journey && format !== 'trace') throw invalid('--journey draws arrows in a trace, so it needs --format trace.');
  const isBinary = format === 'pprof' || format === 'heap';
  if (isBinary && output === undefined && process.stdout.isTTY)
    throw invalid(`--format ${format} is not text. Give -o FILE, or send it to a pipe.`);
  const exportOne = isBinary || format === 'folded' ? exportStacks : exportLines;
  const stem = format === 'csv' ? csvStem(path, output) : undefined;
  const paths = stem === undefined ? [output ?? []].flat() : csvPathsOf(stem);
  paths.forEach(checkIsFree);
  const work = async (onProgress?: ProgressListener): Promise<Warning[]> => {
    const recording = await openRecording(path, options, onProgress);
    const own = await (stem === undefined ? exportOne(recording, options) : exportMetrics(recording, stem));
    return [...own, ...recordingWarnings(recording)];
  };
  // A bar would get between the rows that go to the same terminal.
  const warnings = await (paths.length === 0 && process.stdout.isTTY ? work() : withReadingBar(work));
  if (stem !== undefined) printLines(paths);
  printWarnings(warnings);
}

export function addExport(program: Command): void {
  const formats =
    'frames: a CSV row for each frame call; csv: metrics, samples and statistics in three files; trace: JSON for Perfetto; pprof and folded: the stacks; heap: who held the memory at its peak, for pprof';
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
    .addOption(journeyOption())
    .addHelpText(
      'after',
      examples(
        'export rec --format frames -o frames.csv',
        'export rec --format trace -o trace.json',
        'export rec --format pprof -o stacks.pb.gz',
      ),
    )
    .action(exportRecording);
  addWindowOptions(addReadingOptions(command));
}
