import { Command, CommanderError } from 'commander';
import { type ErrorCode, FramescopeError, messageOf, systemCodeOf } from '../base/errors.js';
import { requireLazily } from '../base/package.js';
import { ProgramFailure } from '../tools/launch/program-failure.js';
import { examples } from './arguments.js';
import { addBench } from './bench.js';
import { addCompare } from './compare.js';
import { addDoctor } from './doctor.js';
import { addEvents } from './events.js';
import { addExport } from './export.js';
import { addFocus } from './focus.js';
import { say } from './print.js';
import { addProfile } from './profile.js';
import { addRecord } from './record.js';
import { addReport } from './report.js';
import { addRun } from './run.js';
import { addTop } from './top.js';

const FAILURE = 1;
const WRONG_USAGE = 2;
const USAGE_CODES: ErrorCode[] = ['invalid-argument', 'unknown-event', 'config-invalid'];

process.stdout.on('error', (error) => {
  // A reader such as `head` has had enough.
  if (systemCodeOf(error) === 'EPIPE') process.exit();
  say(`error: cannot write the output (${messageOf(error)}).`);
  process.exit(FAILURE);
});

// Remarks that nobody reads are no reason to fail, and there is nowhere left to say so.
process.stderr.on('error', () => undefined);

const program = new Command('framescope')
  .description('Find the slow frames of a Node media pipeline, and why they are slow.')
  .version((requireLazily('../package.json') as { version: string }).version)
  .enablePositionalOptions()
  .showHelpAfterError('(--help shows the usage and an example)')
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
    process.exitCode = error.exitCode === 0 ? 0 : WRONG_USAGE;
  } else if (error instanceof ProgramFailure) {
    say(error.message);
    process.exitCode = error.status;
  } else if (error instanceof FramescopeError) {
    say(`error [${error.code}]: ${error.message}`);
    process.exitCode = USAGE_CODES.includes(error.code) ? WRONG_USAGE : FAILURE;
  } else if (error instanceof Error && 'syscall' in error) {
    say(`error: ${error.message}`);
    process.exitCode = FAILURE;
  } else {
    throw error;
  }
});
