import { assemble } from './assemble.js';
import { surveyExecutions } from './executions.js';
import { gatherCaptures, type Gathered, type Paths } from './gather.js';
import type { Recording } from './model.js';
import type { ProgressListener } from './progress.js';
import type { Window } from './window.js';

function openGathered(
  { captures, warnings, close }: Gathered,
  window?: Window,
  onProgress?: ProgressListener,
): Recording {
  try {
    const executions = surveyExecutions(captures, window, onProgress);
    const recording = Object.assign(assemble(executions, onProgress), { close });
    recording.warnings.push(...warnings);
    if (executions.some(({ bounds }) => bounds)) recording.window = window;
    return recording;
  } catch (error) {
    close();
    throw error;
  }
}

/** Opens capture files as one recording. */
export function openCaptures(paths: Paths, window?: Window, onProgress?: ProgressListener): Recording {
  return openGathered(gatherCaptures(paths), window, onProgress);
}
