import { invalid, suggestion } from '../../base/checks.js';
import { isCalled } from '../../protocol/scope-names.js';
import type { Recording } from '../../recording/model.js';

/** Keeps the scope with this name, which may lack its domain. A recording's only scope is kept whatever its name. */
export function withScope(recording: Recording, name: string | undefined): Recording {
  if (name === undefined || recording.scopes.length === 1) return recording;
  const scopes = recording.scopes.filter((scope) => isCalled(scope.name, name));
  if (scopes.length > 0) return { ...recording, scopes };
  const known = recording.scopes.map((scope) => scope.name);
  throw invalid(`The recording has no scope ${name}.${suggestion(name, known)}`);
}
