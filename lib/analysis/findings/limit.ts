// The limit of the whole run, where something could make it clearly faster.
import { sumBy } from '../../base/collections.js';
import { MASK } from '../../base/masking/shapes.js';
import { countRuns } from '../../recording/tables.js';
import { lengthOf } from '../whole-run/slices.js';
import { amdahl, curesOf } from './cures.js';
import type { Rule } from './finding.js';
import { GAIN } from './thresholds.js';
import { timesAs } from './wording.js';

export const limit: Rule = (facts) => {
  const { limit: found, told, elapsedNs } = facts;
  const allNs = found.isServer ? sumBy(found.judged, lengthOf) : elapsedNs;
  const share = Math.min(1, sumBy(found.slices, lengthOf) / allNs);
  const runs = countRuns(found.slices);
  const cures = curesOf(facts)
    .map((cure) => ({ ...cure, gain: Math.min(amdahl(share, cure.speedup), allNs / (cure.leastNs ?? 0)) }))
    .filter(({ gain }) => gain >= GAIN.least && allNs * (1 - 1 / gain) >= GAIN.leastNs * runs);
  if (cures.length === 0) return [];
  const [{ gain, isRough, command, codecScope }] = cures;
  const advice = cures.map((cure) => `${cure.advice}${cure.isRough ? '' : `: up to ${timesAs(cure.gain)} as fast`}.`);
  return [
    {
      code: codecScope ? 'one-thread' : 'limit',
      scope: codecScope ?? null,
      headline: told.headline,
      evidence: told.evidence,
      advice: [
        ...advice,
        ...(command?.includes(MASK) ? [`In this command, put your own words in place of ${MASK}.`] : []),
      ].join(' '),
      gain: isRough ? undefined : Number(gain.toPrecision(3)),
      command,
      during: found.slices.map((slice) => ({ run: slice.run, start: slice.fromNs, elapsed: lengthOf(slice) })),
      lostNs: isRough ? null : allNs * (1 - 1 / gain),
      function: told.function,
      caller: told.caller,
    },
  ];
};
