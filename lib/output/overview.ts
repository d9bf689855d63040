// A page of very many scopes lists them all in one table, and has the details of those that took most time.
import { counted } from '../base/words.js';
import type { Section, Table } from './document.js';

const DETAILED_SCOPES = 50;

/** The scopes that get a section on the page. Where some are left out, the weightiest come first. */
export function detailedScopes<Scope>(scopes: Scope[], weightOf: (scope: Scope) => number): Scope[] {
  if (scopes.length <= DETAILED_SCOPES) return scopes;
  return scopes.toSorted((a, b) => weightOf(b) - weightOf(a)).slice(0, DETAILED_SCOPES);
}

/** Nothing, unless some scopes have no section. `which` says what those with one have in common. */
export function overviewSections(scopes: number, which: string, tableOf: () => Table): Section[] {
  if (scopes <= DETAILED_SCOPES) return [];
  const note = `Below are the details of the ${DETAILED_SCOPES} ${which}. The terminal's output and --json have those of all.`;
  return [{ title: counted(scopes, 'scope'), panels: [{ ...tableOf(), isNeverCut: true }, { notes: [note] }] }];
}
