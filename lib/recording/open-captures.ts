import { systemCodeOf } from '../base/errors.js';
import type { Warning } from '../base/warnings.js';
import { assemble } from './assemble.js';
import { type CaptureFile, peekCapture } from './capture-file.js';
import { surveyExecutions } from './executions.js';
import type { Recording } from './model.js';
import type { ProgressListener } from './progress.js';
import type { Window } from './window.js';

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
  const executions = surveyExecutions(files, window, onProgress);
  const recording = assemble(executions, onProgress);
  recording.warnings.push(...skipped);
  if (executions.some(({ bounds }) => bounds)) recording.window = window;
  return recording;
}
