// What `framescope/analysis` and the command line both do. The page also needs the recordings, for its charts.
import type { Recording } from '../../recording/model.js';
import { openRecording, type ReadingOptions } from '../../recording/open.js';
import type { ProgressListener } from '../../recording/progress.js';
import { type Comparison, makeComparison } from '../compare/compare.js';
import type { FoldOptions } from '../compare/fold.js';
import type { GateOptions } from '../compare/gate.js';
import type { Sides } from '../compare/pairing.js';
import { makeReport, type ReportOptions } from './report.js';
import type { Report } from './report-shape.js';
import { withScope } from './scope-choice.js';

export interface CompareOptions extends ReadingOptions, FoldOptions, GateOptions {}

/** Closes the recordings if `work` throws. On success, the caller closes them. */
async function closingOnError<T>(opened: Recording[], work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    for (const recording of opened) recording.close();
    throw error;
  }
}

export async function reportRecording(
  path: string,
  options: ReadingOptions & ReportOptions,
  onProgress?: ProgressListener,
): Promise<{ result: Report; recording: Recording }> {
  const recording = await openRecording(path, options, onProgress);
  return closingOnError([recording], () => ({ result: makeReport(recording, options), recording }));
}

export async function compareRecordings(
  paths: Sides<string>,
  options: CompareOptions,
  onProgress?: ProgressListener,
): Promise<{ result: Comparison; recordings: Sides<Recording> }> {
  const opened: Recording[] = [];
  const open = async (path: string): Promise<Recording> => {
    opened.push(await openRecording(path, options, onProgress));
    return withScope(opened[opened.length - 1], options.scope);
  };
  return closingOnError(opened, async () => {
    const recordings = { base: await open(paths.base), new: await open(paths.new) };
    return { result: makeComparison(recordings, options), recordings };
  });
}
