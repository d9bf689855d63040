// The finding of calls that threw, or gave an error in another way.
import { formatCount, formatTime } from '../../base/numbers.js';
import { counted } from '../../base/words.js';
import { scopeTitle } from '../scopes/call-rows.js';
import type { Finding } from './loss-finding.js';
import type { Evidence } from './losses.js';
import { listFrames, sentences } from './wording.js';

export function failedFindings({ scopes }: Evidence): Finding[] {
  return [...scopes].flatMap(([scope, { failures, metrics }]): Finding[] => {
    const { calls, totalNs, longestNs, frames } = failures;
    if (calls === 0) return [];
    const [name, succeeded] = [scopeTitle(scope), metrics.elapsed?.count ?? 0];
    const message = sentences(
      succeeded === 0 && calls > 1
        ? `All ${counted(calls, 'call')} of ${name} failed.`
        : `${formatCount(calls)} of ${counted(calls + succeeded, 'call')} of ${name} failed (${listFrames(frames)}).`,
      calls > 1
        ? `They took ${formatTime(totalNs)} in all and ${formatTime(longestNs)} at most, which its figures leave out.`
        : `It took ${formatTime(totalNs)}, which the scope's figures leave out.`,
      'Log the error where the program catches it.',
    );
    return [{ code: 'failed', scope: scope.name, message, frames, lostNs: totalNs }];
  });
}
