// What every integration needs of the recording: its scopes, and a way to say more.
import { attempt, messageOf } from '../../base/errors.js';
import { emitWarning, type Warning } from '../../base/warnings.js';
import { SIGNAL } from '../../protocol/mailbox.js';
import type { Meaning } from '../../protocol/meaning.js';
import type {
  AliveNote,
  BacklogNote,
  CallerNote,
  ChildNote,
  CodecNote,
  FetchNote,
  FilterNote,
  JourneyNote,
  LeverNote,
  PeriodsNote,
  WrapNote,
} from '../../protocol/notes.js';
import type { Maker } from '../../protocol/scope-names.js';
import { addon } from '../addon/load.js';
import { words } from '../addon/mailbox.js';
import { recordRequest } from '../addon/record-request.js';
import { register, toDeclaration } from '../instrument/declaration.js';
import { createScope } from '../instrument/focus.js';
import { watchRuntime } from '../instrument/runtime-watch.js';
import type { Scope } from '../instrument/scope.js';
import { callerNoter } from './callers.js';
import type { Integration } from './integration.js';

export const autoRequest = attempt(recordRequest)?.auto;

type Note =
  | AliveNote
  | BacklogNote
  | CallerNote
  | ChildNote
  | CodecNote
  | FetchNote
  | FilterNote
  | JourneyNote
  | LeverNote
  | PeriodsNote
  | WrapNote
  | (Warning & { type: 'warning' });

export function note(entry: Note): void {
  addon?.describe(JSON.stringify(entry));
}

let noteIds = 0;

/** For a note that later ones replace. It is unique in the process. */
export const newNoteId = (): string => `${addon?.currentTid()}-${noteIds++}`;

const noted = new Set<string>();

export function noteOnce(entry: Note): void {
  const json = JSON.stringify(entry);
  if (noted.has(json) || !addon?.isCapturing()) return;
  noted.add(json);
  addon.describe(json, true);
}

/** The warning goes to the report. Only if there will be none does it go to the program's stderr. */
export function leaveAlone(message: string): void {
  if (addon?.isCapturing()) noteOnce({ type: 'warning', code: 'left-alone', message });
  else emitWarning('left-alone', message);
}

/** False once it is known that no capture and no tool listens. It costs no call of the addon. */
export const isHeard = (): boolean => words[SIGNAL] !== 0;

/** Gives the scope while anything listens, and otherwise nothing. */
export type LazyScope = () => Scope<string, string> | undefined;

/** By domain: the libraries that have been loaded. */
export const loadedLibraries = new Map<string, Pick<Integration, 'journey'> & { path: string }>();

interface ScopeShape {
  /** A scope without fields is a range, and one with them a frame scope. */
  fields?: string[];
  meaning?: Meaning;
  madeBy?: Maker;
}

/** A scope opens counters, so it is declared only at its first call. */
export function lazyScope(
  domainName: string,
  name: string,
  { fields, meaning, madeBy = 'library' }: ScopeShape = {},
): LazyScope {
  const declare = (): Scope<string, string> | null => {
    try {
      // Going through domain() would put stages, gauges and devices into the preload, and slow every start.
      const labels = meaning?.roles && Object.keys(meaning.roles);
      const declared = toDeclaration(fields ? 'frames' : 'range', domainName, name, { fields, labels });
      const { path, journey } = loadedLibraries.get(domainName) ?? {};
      const { id, declaration } = register({ ...declared, madeBy, meaning }, path);
      if (journey) noteOnce({ type: 'journey', declaration: { ...journey, domain: domainName, isInferred: true } });
      watchRuntime();
      return createScope(id, declaration);
    } catch (error) {
      leaveAlone(`${domainName}:${name} is left to the program: ${messageOf(error)}`);
      return null;
    }
  };
  let scope: Scope<string, string> | null | undefined;
  const noteCaller = callerNoter(`${domainName}:${name}`, noteOnce);
  return () => {
    if (!isHeard()) return undefined;
    if (scope === undefined) scope = declare();
    noteCaller();
    return isHeard() ? (scope ?? undefined) : undefined;
  };
}
