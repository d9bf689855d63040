// Calls that threw, or gave an error in another way.
import { formatCount, formatTime } from '../../base/numbers.js';
import { counted } from '../../base/words.js';
import { scopeTitle } from '../../recording/scope-data.js';
import type { Draft, Rule } from './finding.js';
import { listCalls } from './wording.js';

export const failedCalls: Rule = ({ scopes }) =>
  [...scopes].flatMap(([scope, { failures, metrics }]): Draft[] => {
    const { calls, totalNs, longestNs, first } = failures;
    if (calls === 0) return [];
    const [succeeded, noun] = [metrics.elapsed?.count ?? 0, scope.declared?.meaning?.noun];
    const all = noun
      ? counted(calls + succeeded, noun)
      : `${counted(calls + succeeded, 'call')} of ${scopeTitle(scope)}`;
    const headline =
      succeeded === 0 && calls > 1
        ? `All ${all} failed.`
        : `${formatCount(calls)} of ${all} failed (${listCalls(first.map((call) => ({ ...call, scope })))}).`;
    const took =
      calls > 1
        ? `They took ${formatTime(totalNs)} in all and ${formatTime(longestNs)} at most, which its figures leave out.`
        : `It took ${formatTime(totalNs)}, which the scope's figures leave out.`;
    const advice = 'Log the error where the program catches it.';
    return [
      {
        code: 'failed',
        scope: scope.name,
        headline,
        evidence: [took],
        advice,
        calls: first,
        labels: first[0].labels,
        lostNs: totalNs,
      },
    ];
  });
