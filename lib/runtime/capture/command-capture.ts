import { join } from 'node:path';
import { messageOf } from '../../base/errors.js';
import { emitWarning } from '../../base/warnings.js';
import type { RecordRequest } from '../../protocol/record-request.js';
import { addon, loadFailure } from '../addon/load.js';
import { recordRequest } from '../addon/record-request.js';
import { chosenEventList } from '../counters/event-list.js';
import { beginCapture, type Beginning } from './begin.js';

function beginningOf(request: RecordRequest): Beginning {
  const { directory, session, run, pass, comparison, inPasses, groupSize, stacks, keep } = request;
  return {
    stem: join(directory, `run${run}-pass${pass}-pid${process.pid}`),
    events: chosenEventList(request),
    position: { session, run, pass, comparison },
    pass: inPasses ? pass : undefined,
    groupSize,
    stacks,
    keep,
    isOfCommand: true,
  };
}

/** Starts the capture that `framescope record` asks for, or else the one that `otherwise` gives. Never throws. */
export function startCommandCapture(otherwise?: () => Beginning | undefined): void {
  if (addon?.captureNumber('command')) return;
  try {
    const request = recordRequest();
    const beginning = request ? beginningOf(request) : otherwise?.();
    if (!beginning) return;
    if (!addon) throw new Error(`${loadFailure}.`);
    beginCapture(addon, 'command', beginning);
  } catch (error) {
    emitWarning('not-recorded', `This process is not being recorded: ${messageOf(error)}`);
  }
}
