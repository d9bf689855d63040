// A journey whose frames pile up at one step.
import { sumBy } from '../../base/collections.js';
import { formatCount, formatTime } from '../../base/numbers.js';
import { counted } from '../../base/words.js';
import type { Rule } from './finding.js';
import { lostWords } from './wording.js';

export const growingLatency: Rule = (facts) =>
  facts.journeys.flatMap(({ report, scopes, growth }) => {
    if (!growth) return [];
    // Its steps' slow calls have findings of their own.
    const toldNs = sumBy(facts.lost.groups.flat(), ({ call, lostNs }) => (scopes.includes(call.scope) ? lostNs : 0));
    const lostNs = Math.max(0, growth.lostNs - toldNs);
    return {
      code: 'growing-latency',
      scope: report.name,
      headline: `The latency of ${report.name} keeps growing, from ${formatTime(growth.fromNs)} to ${formatTime(growth.toNs)} over ${counted(report.frames, 'frame')} (${lostWords(lostNs, report.frames, facts)}).`,
      evidence: [
        report.late && `${formatCount(report.late.calls)} were late.`,
        `Frames pile up at ${growth.step}, which does not keep up.`,
      ],
      advice: 'Try making it faster, running more of it at once, or dropping frames.',
      calls: growth.frames,
      lostNs,
    };
  });
