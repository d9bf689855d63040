// Why a comparison fails a build, or passes only because it could not judge.
import type { Comparison } from '../../analysis/compare/compare.js';
import type { Objection } from '../../analysis/compare/gate.js';
import { formatPercent } from '../../base/numbers.js';
import { counted } from '../../base/words.js';
import { scopeTitle } from '../../recording/scope-data.js';
import { shortened } from '../terminal.js';
import { failureWords, NAME_WIDTH, roundedRuns, type Subject } from './verdict-words.js';

const WHOLE_NAMES = { elapsed: 'the whole run', cpu: "the whole run's CPU time" };

const LEFT_OUT = {
  'only-base': 'has no calls on the new side',
  'only-new': 'has no calls in the base',
  'no-metric': 'did not count its work',
};

/** The rest of a sentence that begins with the name of the scope or the whole run. */
function factOf({ because }: Objection, subject: Subject | undefined): string {
  if (because !== 'slower' && because !== 'failed' && because !== 'not-ruled-out') return LEFT_OUT[because];
  if (!subject) return 'is inconclusive';
  if (because === 'failed') return `fails more often: ${failureWords(subject)}`;
  const { verdict, judged, change, runsNeeded } = subject;
  const limit = formatPercent(change.tolerance);
  if (because === 'slower')
    return change.low === null
      ? `has ${judged.metric} where the base has none`
      : `is slower by at least ${formatPercent(change.low)}, which is above ${limit}`;
  if (verdict === 'slower') return `is slower, and may or may not be above ${limit}`;
  const cure = runsNeeded ? `. Try --runs ${roundedRuns(runsNeeded)}` : '';
  return change.high === null
    ? 'is inconclusive'
    : `is inconclusive, and may be up to ${formatPercent(change.high)} slower${cure}`;
}

/** A line for each objection, up to `most`. If one is a proven failure, the inconclusive ones are left out. */
export function gateLines({ gate, whole, scopes }: Comparison, most: number): string[] {
  const all = (gate?.objections ?? []).map((objection) => {
    const { whole: part, scope: name = '', because, isProven, fails } = objection;
    const subject: Subject | undefined = part ? whole[part] : scopes.find((scope) => scopeTitle(scope) === name);
    const doubt = fails ? '--fail-unknown fails the build' : '--fail-above cannot judge, and passes';
    const fact = `${part ? WHOLE_NAMES[because === 'failed' ? 'elapsed' : part] : shortened(name, NAME_WIDTH)} ${factOf(objection, subject)}`;
    return { isProven, line: `${isProven ? 'The build fails' : doubt}: ${fact}.` };
  });
  const lines = all.filter(({ isProven }) => isProven === all[0].isProven).map(({ line }) => line);
  const more = lines.length > most ? [`--json has ${counted(lines.length - most, 'more such reason')}.`] : [];
  return [...lines.slice(0, most), ...more];
}
