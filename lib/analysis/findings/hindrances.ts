// A cause that holds up all of a scope's frames alike.
import { formatTime } from '../../base/numbers.js';
import { counted } from '../../base/words.js';
import { partOf, totalOfParts } from '../../protocol/parts.js';
import { blameLoop } from './blame.js';
import type { Rule } from './finding.js';
import { ADVICE, didOf } from './wording.js';

export const hindrances: Rule = (facts) =>
  facts.lost.hindrances.map(({ cause, explained, lostNs }) => {
    const { scope, all, slow, ordinary } = explained;
    const limits = facts.recording.threads.find((thread) => Object.keys(thread.limits ?? {}).length > 0)?.limits;
    const share = `${scope.causes.inferred.has(cause) ? 'about ' : ''}${Math.round((100 * lostNs) / totalOfParts(all.parts))}%`;
    const blame = cause === 'event-loop' ? blameLoop(facts.extents.threadsOf(scope), facts.samples) : undefined;
    return {
      ...blame,
      code: cause,
      scope: scope.name,
      headline: `The ${counted(all.calls, 'frame')} of ${scope.name} ${didOf(cause, limits)} for ${share} of their time (${formatTime(lostNs)} lost in all).`,
      evidence: [`An ordinary one lost ${formatTime(partOf(ordinary, cause))} that way.`, blame?.sentence],
      advice: ADVICE[cause],
      frames: slow.filter((call) => explained.causeOf(call) === cause).map(({ frame }) => frame),
      lostNs,
    };
  });
