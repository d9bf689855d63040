// A child that waits for room in a pipe which the program never reads. It cannot go on.
import { groupBy, sumBy } from '../../base/collections.js';
import { formatTime } from '../../base/numbers.js';
import { maskStored, programOf } from '../../base/secrets.js';
import { pipeName } from '../whole-run/children.js';
import type { Draft, Rule } from './finding.js';

export const childBlocked: Rule = ({ recording }) => {
  const stuck = recording.children.flatMap(({ command = maskStored(['a child']), unread = [], blocked }) =>
    blocked
      .filter(({ descriptor, isStill }) => isStill && unread.includes(descriptor))
      .map(({ descriptor, ns }) => ({ program: programOf(command), descriptor, ns })),
  );
  return Array.from(
    groupBy(stuck, ({ program, descriptor }) => `${descriptor} ${program}`).values(),
    (alike): Draft => {
      const [{ program, descriptor }] = alike;
      const [pipe, lostNs] = [pipeName(descriptor), sumBy(alike, ({ ns }) => ns)];
      const stream = descriptor > 2 ? `stdio[${descriptor}]` : pipe;
      const who = alike.length > 1 ? `${alike.length} such children` : 'it';
      return {
        code: 'child-blocked',
        scope: null,
        headline: `${program} hung on its ${pipe}, which the program never reads.`,
        evidence: [`That pipe was full, and ${who} waited ${formatTime(lostNs)} for room in it.`],
        advice: `Read it, call \`${stream}.resume()\`, or set it to 'ignore' in \`stdio\`.`,
        lostNs,
      };
    },
  );
};
