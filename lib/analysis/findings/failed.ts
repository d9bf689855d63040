// Calls that threw, or gave an error in another way.
import { formatCount, formatTime } from '../../base/numbers.js';
import { counted } from '../../base/words.js';
import { scopeTitle } from '../scopes/call-rows.js';
import type { Draft, Rule } from './finding.js';
import { listFrames } from './wording.js';

export const failedCalls: Rule = ({ scopes }) =>
  [...scopes].flatMap(([scope, { failures, metrics }]): Draft[] => {
    const { calls, totalNs, longestNs, frames } = failures;
    if (calls === 0) return [];
    const [name, succeeded] = [scopeTitle(scope), metrics.elapsed?.count ?? 0];
    const headline =
      succeeded === 0 && calls > 1
        ? `All ${counted(calls, 'call')} of ${name} failed.`
        : `${formatCount(calls)} of ${counted(calls + succeeded, 'call')} of ${name} failed (${listFrames(frames)}).`;
    const took =
      calls > 1
        ? `They took ${formatTime(totalNs)} in all and ${formatTime(longestNs)} at most, which its figures leave out.`
        : `It took ${formatTime(totalNs)}, which the scope's figures leave out.`;
    const advice = 'Log the error where the program catches it.';
    return [{ code: 'failed', scope: scope.name, headline, evidence: [took], advice, frames, lostNs: totalNs }];
  });
