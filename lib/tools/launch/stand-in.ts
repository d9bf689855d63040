// A command of root's may go on as another user, whose Node would not start if it could not read the preload.
import { chmodSync, constants, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { attempt } from '../../base/errors.js';
import { readSetting } from '../../base/files.js';
import { replaceFile } from '../../base/new-file.js';
import { RECORD_VARIABLE } from '../../protocol/record-request.js';

// It stays, because a daemon that the command leaves behind still needs it. Only root can write here.
const STAND_IN = '/run/framescope-preload.cjs';
const SOURCE = `// Loads framescope's preload, for a user who may not be able to read it.
try {
  const path = JSON.parse(process.env.${RECORD_VARIABLE} ?? '{}').auto?.preload.real;
  if (path) require(path);
} catch (error) {
  const cure = 'Install framescope in a folder that its user can read.';
  const message = \`This process is not being recorded: \${error.message.split('\\n')[0]}. \${cure}\`;
  process.emitWarning(message, { type: 'FramescopeWarning', code: 'not-recorded' });
}`;

function isPublic(path: string, right = constants.S_IROTH): boolean {
  return (statSync(path).mode & right) !== 0 && (path === '/' || isPublic(dirname(path), constants.S_IXOTH));
}

/** The preload itself, or a file that every user can read, which loads it or says why not. */
export function readableByAll(preload: string): string {
  const standIn = (): string | undefined => {
    if (process.getuid?.() !== 0 || isPublic(preload)) return undefined;
    if (readSetting(STAND_IN) !== SOURCE) replaceFile(STAND_IN, SOURCE);
    chmodSync(STAND_IN, 0o644);
    return STAND_IN;
  };
  return attempt(standIn) ?? preload;
}
