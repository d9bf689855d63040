// Frames that entered a journey and never left.
import { groupBy } from '../../base/collections.js';
import { formatCount } from '../../base/numbers.js';
import { counted } from '../../base/words.js';
import type { Rule } from './finding.js';
import { listFrames } from './wording.js';

export const incompleteJourneys: Rule = ({ journeys }) =>
  journeys.flatMap(({ report, scopes, incomplete }) => {
    const lost = incomplete.filter(({ isLost }) => isLost);
    if (lost.length === 0) return [];
    const [[step, stuck]] = [...groupBy(lost, (frame) => frame.step)].sort(([, a], [, b]) => b.length - a.length);
    const frames = lost.map(({ frame }) => frame);
    return {
      code: 'incomplete',
      scope: report.name,
      headline: `${formatCount(lost.length)} of ${counted(report.frames + report.incomplete, 'frame')} entered ${report.name} and never left (${listFrames(frames)}).`,
      evidence: [`${formatCount(stuck.length)} got no further than ${scopes[step].name}.`],
      advice: 'Look for a drop or an error after it, or for an id that changes.',
      calls: lost,
      lostNs: null,
    };
  });
