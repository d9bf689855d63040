import { join } from 'node:path';
import { messageOf } from '../../base/errors.js';
import { emitWarning } from '../../base/warnings.js';
import { RECORD_VARIABLE, type RecordRequest } from '../../protocol/record-request.js';
import { addon, loadFailure } from '../addon/load.js';
import { chosenEventList } from '../counters/event-list.js';
import { beginCapture } from './begin.js';

/** Under `framescope record`, starts the command's capture, once for the process. Never throws. */
export function startCommandCapture(): void {
  const variable = addon ? addon.processVariable(RECORD_VARIABLE) : process.env[RECORD_VARIABLE];
  if (!variable || addon?.captureNumber('command')) return;
  try {
    if (!addon) throw new Error(`${loadFailure}.`);
    const request = JSON.parse(variable) as RecordRequest;
    const { directory, session, run, pass, inPasses, groupSize, stacks } = request;
    beginCapture(addon, 'command', {
      stem: join(directory, `run${run}-pass${pass}-pid${process.pid}`),
      events: chosenEventList(request),
      position: { session, run, pass },
      pass: inPasses ? pass : undefined,
      groupSize,
      stacks,
    });
  } catch (error) {
    emitWarning('not-recorded', `This process is not being recorded: ${messageOf(error)}`);
  }
}
