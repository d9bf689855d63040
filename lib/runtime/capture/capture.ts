import { checkInteger, checkOptions, invalid, shown } from '../../base/checks.js';
import { FramescopeError, messageOf } from '../../base/errors.js';
import { emitWarning } from '../../base/warnings.js';
import type { EventChoice } from '../../protocol/events.js';
import { toKeepRequest } from '../../protocol/keeping.js';
import { type StackOptions, toStackRequest } from '../../protocol/stacks.js';
import { addon } from '../addon/load.js';
import { chosenEventList } from '../counters/event-list.js';
import { finishRuntime, watchRuntime } from '../instrument/runtime-watch.js';
import { FollowedStream } from '../stages/followed-stream.js';
import { beginCapture } from './begin.js';
import { type Destination, stemOf } from './destination.js';

const DEFAULT_HISTORY = 10_000;
const MAX_HISTORY = 10_000_000;

export interface CaptureOptions extends Destination, EventChoice {
  /** When the capture stops, also write its metrics as three CSV files. */
  csv?: boolean;
  /** How many samples of each metric are kept for readers. 10,000 by default. */
  history?: number;
  /** The share of a thread's time that recording may take, above 0 and up to 1. */
  maxOverhead?: number;
  /** Samples every thread's stack, and keeps those of slow calls. */
  stacks?: boolean | StackOptions;
  /** Makes it a rolling capture, which keeps this much of the past and deletes what is older. */
  keepSeconds?: number;
  /** The most that a rolling capture takes of the disk. 256 by default. */
  keepMegabytes?: number;
}

export interface CaptureResult {
  /** The paths that were written. */
  files: string[];
  /** Records lost to a full buffer or a failed write. */
  dropped: number;
  /** Why the capture stopped early, or its CSV files are missing. Calls after that are not among the dropped. */
  failure?: string;
}

/** Starts the one capture of the process, for all its threads. Disposing of the result stops it. */
export function startCapture(options: CaptureOptions = {}): Disposable {
  checkOptions(
    options,
    [
      'outputPath',
      'fileName',
      'events',
      'level',
      'csv',
      'history',
      'maxOverhead',
      'stacks',
      'keepSeconds',
      'keepMegabytes',
    ],
    'startCapture()',
  );
  const { csv = false, history = DEFAULT_HISTORY, maxOverhead } = options;
  if (typeof csv !== 'boolean') throw invalid(`csv must be true or false, not ${shown(csv)}.`);
  checkInteger(history, 0, MAX_HISTORY, 'history');
  if (maxOverhead !== undefined && !(typeof maxOverhead === 'number' && maxOverhead > 0 && maxOverhead <= 1)) {
    throw invalid(`maxOverhead must be a share above 0 and up to 1, such as 0.01 for 1%, not ${shown(maxOverhead)}.`);
  }
  const events = chosenEventList(options);
  const stacks = toStackRequest(options.stacks);
  const keep = toKeepRequest(options.keepSeconds, options.keepMegabytes, ['keepSeconds', 'keepMegabytes']);
  if (keep && csv) throw invalid('A rolling capture writes no CSV files. Use `framescope export --format csv` on it.');
  const stem = stemOf(keep ? { ...options, outputPath: options.outputPath ?? '' } : options);
  if (addon && !beginCapture(addon, 'program', { stem, events, csv, history, maxOverhead, stacks, keep })) {
    throw new FramescopeError(
      'capture-running',
      'A capture is already running in this process. Call stopCapture() first.',
    );
  }
  const number = addon?.captureNumber('program');
  for (const [option, isOn] of Object.entries({ csv, stacks })) {
    if (isOn && stem === undefined)
      emitWarning(
        'nothing-saved',
        `${option} has no effect on a capture that is live only. Give outputPath or fileName too.`,
      );
  }
  // The addon closes the capture at exit by itself, but JavaScript writes the CSV files.
  if (csv && addon?.currentTid() === process.pid) process.off('exit', stopCapture).on('exit', stopCapture);
  return {
    [Symbol.dispose]() {
      // This capture may have been stopped already, and another started.
      if (addon?.captureNumber('program') === number) stopCapture();
    },
  };
}

/** Writes a capture file's CSV tables, and returns their paths. */
type CsvWriter = (path: string) => string[];

let writeCsv: CsvWriter = () => [];

/** Writing the tables needs the reader, which the runtime may not import, so the entry point supplies it. */
export function setCsvWriter(writer: CsvWriter): void {
  writeCsv = writer;
}

function saveCsv(path: string): Omit<CaptureResult, 'dropped'> {
  try {
    return { files: [path, ...writeCsv(path)] };
  } catch (error) {
    const failure = `the CSV files were not written: ${messageOf(error)}`;
    emitWarning('csv-failed', `${path} is saved, but ${failure}`);
    return { files: [path], failure };
  }
}

/** Flushes and closes the capture. With none running, it does nothing. */
export function stopCapture(): CaptureResult {
  finishRuntime();
  const stopped = addon?.stopCapture('program');
  watchRuntime();
  FollowedStream.refreshAll();
  if (!stopped) return { files: [], dropped: 0 };
  const { paths, dropped, failure, csv } = stopped;
  return { files: paths, ...(paths.length > 0 && csv && saveCsv(paths[0])), dropped, ...(failure && { failure }) };
}
