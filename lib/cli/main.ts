import { Command, CommanderError } from 'commander';
import { type ErrorCode, FramescopeError } from '../base/errors.js';
import { requireLazily } from '../base/package.js';
import { noteInheritance } from '../tools/launch/inheritance.js';
import { ProgramFailure } from '../tools/launch/program-failure.js';
import { examples } from './arguments.js';
import { addBench } from './bench.js';
import { addCompare } from './compare.js';
import { addDoctor } from './doctor.js';
import { addEvents } from './events.js';
import { addExport } from './export.js';
import { addFocus } from './focus.js';
import { say, sayError, sayUsageError, survivePrintErrors } from './print.js';
import { addProfile } from './profile.js';
import { addRecord } from './record.js';
import { addReport } from './report.js';
import { addRun } from './run.js';
import { addTop } from './top.js';

const FAILURE = 1;
const WRONG_USAGE = 2;
const USAGE_CODES: ErrorCode[] = ['invalid-argument', 'unknown-event', 'config-invalid'];

noteInheritance();
survivePrintErrors(() => (process.exitCode ??= FAILURE));

const program = new Command('framescope')
  .description('Find the slow frames of a Node media pipeline, and why they are slow.')
  .version((requireLazily('../package.json') as { version: string }).version)
  .enablePositionalOptions()
  .showHelpAfterError('(--help shows the usage and an example)')
  .configureOutput({ outputError: sayUsageError })
  .exitOverride()
  .addHelpText('after', examples('run -- node app.js', 'record -o rec -- node decode.js clip.ivf', 'report rec'));

for (const add of [
  addRun,
  addRecord,
  addReport,
  addTop,
  addCompare,
  addFocus,
  addExport,
  addProfile,
  addBench,
  addDoctor,
  addEvents,
])
  add(program);

program.parseAsync().catch((error: unknown) => {
  if (error instanceof CommanderError) {
    if (error.exitCode !== 0) process.exitCode = WRONG_USAGE;
  } else if (error instanceof ProgramFailure) {
    say(error.message);
    process.exitCode = error.status;
  } else {
    sayError(error);
    process.exitCode = error instanceof FramescopeError && USAGE_CODES.includes(error.code) ? WRONG_USAGE : FAILURE;
  }
});
