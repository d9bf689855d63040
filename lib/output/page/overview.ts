// A page of several scopes lists them all in one table, and has the details of those that lost most time.
import { counted } from '../../base/words.js';
import type { Section, Table } from '../document.js';

export const DETAILED_SCOPES = 50;

export function overviewSections(scopes: number, tableOf: () => Table): Section[] {
  if (scopes <= 1) return [];
  const notes =
    scopes > DETAILED_SCOPES
      ? [`Below are the details of the first ${DETAILED_SCOPES}. The terminal's output and --json have those of all.`]
      : [];
  const panels = [{ ...tableOf(), isNeverCut: true }, { notes }];
  return [{ title: `${counted(scopes, 'scope')}, by time lost`, panels, isOpen: true }];
}
