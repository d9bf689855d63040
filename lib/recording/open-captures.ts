import { groupBy } from '../base/collections.js';
import { systemCodeOf } from '../base/errors.js';
import type { Warning } from '../base/warnings.js';
import { assemble } from './assemble.js';
import { type CaptureFile, peekCapture } from './capture-file.js';
import { surveyExecutions } from './executions.js';
import type { Recording } from './model.js';
import type { ProgressListener } from './progress.js';
import type { Window } from './window.js';

/** Two files are one capture if their headers are equal, because a header holds the start to the nanosecond. */
function withoutCopies(files: CaptureFile[], warnings: Warning[]): CaptureFile[] {
  return [...groupBy(files, ({ header }) => JSON.stringify(header)).values()].map((same) => {
    // A copy that was taken while the program ran is shorter.
    const [kept, ...copies] = same.toSorted((a, b) => b.size - a.size);
    for (const { path } of copies)
      warnings.push({ code: 'duplicate', message: `${path} is the same capture as ${kept.path}, and was left out.` });
    return kept;
  });
}

/** Opens capture files as one recording. */
export function openCaptures(paths: string[], window?: Window, onProgress?: ProgressListener): Recording {
  const files: CaptureFile[] = [];
  const skipped: Warning[] = [];
  for (const [index, path] of paths.entries()) {
    try {
      files.push(peekCapture(path));
    } catch (error) {
      // A child that was killed as it started should not make the other processes unreadable.
      const hasOthers = files.length > 0 || index < paths.length - 1;
      if (!hasOthers || systemCodeOf(error) !== 'recording-empty') throw error;
      skipped.push({ code: 'truncated', message: `${path} holds nothing, and was left out.` });
    }
  }
  const executions = surveyExecutions(withoutCopies(files, skipped), window, onProgress);
  const recording = assemble(executions, onProgress);
  recording.warnings.push(...skipped);
  if (executions.some(({ bounds }) => bounds)) recording.window = window;
  return recording;
}
