// Says which targets of `--wrap` gave no frames, and why.
import { groupBy } from '../../base/collections.js';
import type { Warning } from '../../base/warnings.js';
import { WRAP_STATES, type WrapNote } from '../../protocol/notes.js';
import { isExcerpt, type Recording } from '../../recording/model.js';

const PROBLEMS: Record<WrapNote['state'], string> = {
  asked:
    'matched nothing, because Node never loaded that module. Name a package as it is imported, and a file from the folder that framescope runs in',
  loaded:
    'matched nothing, because that module has no such function. A class is none. Name an export, a function at the top level of your own file, or a method such as Class.prototype.method',
  locked:
    'names a function that cannot be replaced, as the methods of many native classes cannot. Name a function that calls it',
  wrapped:
    'was found, and never called in that way. A module may call a function of its own without going through its exports',
};

export function wrapWarnings(recording: Recording): Warning[] {
  const { wraps, scopes } = recording;
  return [...groupBy(wraps, ({ target }) => target)].flatMap(([target, notes]): Warning[] => {
    const state = WRAP_STATES.findLast((each) => notes.some((note) => note.state === each)) ?? 'asked';
    const names = [...scopes, ...recording.openCalls.map(({ scope }) => scope)].map(({ name }) => name);
    const isFine = names.includes(notes[0].scope) || (state === 'wrapped' && isExcerpt(recording));
    return isFine ? [] : [{ code: 'wrap-unmatched', message: `--wrap ${target} ${PROBLEMS[state]}.` }];
  });
}
