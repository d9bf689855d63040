import { join } from 'node:path';
import { holdingStackOf } from '../../analysis/stacks/holders.js';
import { ProcessNames } from '../../analysis/stacks/naming.js';
import { FramescopeError } from '../../base/errors.js';
import { writeNewFile } from '../../base/new-file.js';
import { NAMES_FILE } from '../../protocol/file-names.js';
import { captureOf, peekCapture } from '../../recording/capture-file.js';
import { surveyFile } from '../../recording/survey.js';
import { Namer } from '../../symbols/namer.js';

/** Names every function in these captures, and saves what that took this machine's files to find. */
export function saveNames(captures: string[], folder: string): void {
  const namer = new Namer();
  for (const path of captures) {
    try {
      const { header, contents } = surveyFile(captureOf([peekCapture(path)]), { skipsRecords: true });
      const { stacks: tables, profiles } = contents;
      const names = new ProcessNames({ library: undefined, ...header.process, tables, profiles }, namer);
      for (const { entries } of profiles) for (const { stack } of entries) names.stackOf(stack);
      for (const { held } of contents.memory.holdings) for (const holding of held) holdingStackOf(names, holding);
    } catch (error) {
      // Whoever reads the recording hears of a file that is empty or damaged.
      if (!(error instanceof FramescopeError)) throw error;
    }
  }
  writeNewFile(join(folder, NAMES_FILE), [JSON.stringify(namer)]);
}
