import { addon } from '../addon/load.js';
import { checkOptions } from '../checks.js';
import { chosenEventList, type EventChoice } from '../counters/event-list.js';
import { FramescopeError } from '../errors.js';
import { beginCapture } from './begin.js';
import { type Destination, stemOf } from './destination.js';

export interface CaptureOptions extends Destination, EventChoice {}

export interface CaptureResult {
  /** The paths that were written. */
  files: string[];
  /** Records lost to a full buffer or a failed write. */
  dropped: number;
  /** Why the capture stopped early, if it did. Calls after that are not among the dropped. */
  failure?: string;
}

/** Starts the one capture of the process, for all its threads. Disposing of the result stops it. */
export function startCapture(options: CaptureOptions = {}): Disposable {
  checkOptions(options, ['outputPath', 'fileName', 'events', 'level'], 'startCapture()');
  const events = chosenEventList(options);
  const stem = stemOf(options);
  if (addon && !beginCapture(addon, 'program', { stem, events })) {
    throw new FramescopeError(
      'capture-running',
      'A capture is already running in this process. Call stopCapture() first.',
    );
  }
  const number = addon?.captureNumber('program');
  return {
    [Symbol.dispose]() {
      // It may have been stopped already, and another started.
      if (addon?.captureNumber('program') === number) stopCapture();
    },
  };
}

/** Flushes and closes the capture. With none running, it does nothing. */
export function stopCapture(): CaptureResult {
  const stopped = addon?.stopCapture('program');
  if (!stopped) return { files: [], dropped: 0 };
  const { path, dropped, failure } = stopped;
  return { files: path ? [path] : [], dropped, ...(failure && { failure }) };
}
