// A comparison on one screen.
import type { Comparison } from '../../analysis/compare/compare.js';
import type { ScopeComparison } from '../../analysis/compare/scope-comparison.js';
import { timeOfWhole } from '../../analysis/compare/whole-comparison.js';
import { counted } from '../../base/words.js';
import { scopeTitle } from '../../recording/scope-data.js';
import type { Panel, Section } from '../document.js';
import { focusArguments } from './focus-hint.js';
import { rankedScopes, remarksOnAll, verdictTable, wholeLead } from './overview.js';
import { leadingFrames, summaryOf } from './summary.js';

const MOST = { listed: 5, focused: 10 };

/** Whether a scope deserves a paragraph. Beside a verdict on the whole run, one that is the same or noisy does not. */
function isTelling({ madeBy, verdict, unknownBecause, failed }: ScopeComparison, { whole }: Comparison): boolean {
  const lacksFrames = (unknownBecause === 'few-frames' || unknownBecause === 'not-measured') && madeBy !== 'library';
  const hasChanged = verdict === 'slower' || verdict === 'faster';
  return hasChanged || lacksFrames || failed.base + failed.new > 0 || timeOfWhole(whole).change.low === null;
}

function explanationOf(scope: ScopeComparison, { aggregate }: Comparison): Panel[] {
  const frames = scope.verdict === 'slower' ? leadingFrames(scope).slice(0, MOST.focused) : [];
  const given = focusArguments(scope, frames);
  const focus = given ? [`To profile the worst, give framescope focus ${given}`] : [];
  return [{ notes: [`${scopeTitle(scope)}: ${summaryOf(scope, aggregate)}`, ...focus] }];
}

export function compareBrief(comparison: Comparison): Section[] {
  const scopes = rankedScopes(comparison);
  const leading = scopes.find((scope) => isTelling(scope, comparison));
  const unlisted = scopes.length - MOST.listed;
  const more =
    scopes.length > 0
      ? [`--all has the details${unlisted > 0 ? `, and ${counted(unlisted, 'more scope')}` : ''}.`]
      : [];
  const [lead, explanation] = [wholeLead(comparison), leading ? explanationOf(leading, comparison) : []];
  const table = verdictTable(comparison, scopes.slice(0, MOST.listed));
  const answer = lead.length > 0 ? [...lead, table, ...explanation] : [...explanation, table];
  return [{ panels: [...answer, ...remarksOnAll(comparison, more)] }];
}
