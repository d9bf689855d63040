import { type Command, Option } from 'commander';
import { recordingWarnings } from '../analysis/scope-warnings.js';
import { writeNewFile } from '../output/new-file.js';
import { examples } from './arguments.js';
import { printChunks, printWarnings } from './print.js';
import { addReadingOptions, read, type ReadingOptions, RECORDING_HELP } from './reading.js';

interface Options extends ReadingOptions {
  format: 'frames';
  output?: string;
  ranges?: boolean;
}

async function exportRecording(path: string, { output, ranges, ...reading }: Options): Promise<void> {
  const { inChunks } = await import('../output/csv.js');
  const { framesCsv } = await import('../output/frames-csv.js');
  const recording = await read(path, reading);
  const warnings = recordingWarnings(recording);
  const scopes = recording.scopes.filter(({ kind }) => ranges === true || kind === 'frames');
  if (scopes.length === 0)
    warnings.push({
      code: 'no-calls',
      message: 'The recording has no frame calls. --ranges exports plain ranges too.',
    });
  const chunks = inChunks(framesCsv(recording, scopes));
  if (output === undefined) await printChunks(chunks);
  else writeNewFile(output, chunks);
  printWarnings(warnings);
}

export function addExport(program: Command): void {
  const command = program
    .command('export')
    .summary('write a recording in a form that other tools read')
    .description('Write a recording in a form that other tools read. Times are in nanoseconds.')
    .argument('<recording>', RECORDING_HELP)
    .addOption(
      new Option('--format <format>', 'frames: one CSV row for each frame call')
        .choices(['frames'])
        .makeOptionMandatory(),
    )
    .option('-o, --output <path>', 'a new file to write, in place of stdout')
    .option('--ranges', 'with --format frames, include the calls of plain ranges')
    .addHelpText('after', examples('export rec --format frames -o frames.csv'))
    .action(exportRecording);
  addReadingOptions(command);
}
