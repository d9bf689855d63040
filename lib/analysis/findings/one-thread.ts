// Work that one thread did, and that set the program's pace while cores were free: a codec's, or that of spans' own code.
import { sumBy } from '../../base/collections.js';
import { counted } from '../../base/words.js';
import { partOf, totalOfParts } from '../../protocol/parts.js';
import { coresOf, usedNs } from '../whole-run/cores.js';
import { ONE_THREAD } from './thresholds.js';
import { blameOwnCode } from './blame.js';
import type { Draft, Rule } from './finding.js';

export const oneThread: Rule = ({ recording, scopes, extents, samples }) => {
  const found = [...scopes].flatMap(([scope, { explained }]): Draft[] => {
    const [{ parts }, byRun] = [explained.all, extents.byRunOf(scope)];
    const codecs = recording.codecs.filter((codec) => codec.scope === scope.name);
    const isCodec = codecs.length > 0 && codecs.every((codec) => codec.isHeldToOneThread);
    const [callsNs, passedNs] = [totalOfParts(parts), sumBy(byRun.values(), ([from, to]) => to - from)];
    const workNs = partOf(parts, 'cpu') + partOf(parts, isCodec ? 'awaited' : 'gc');
    const isOwnCode = extents.threadsOf(scope).size === byRun.size && workNs >= ONE_THREAD.ownCodeShare * callsNs;
    if (!(isCodec || (isOwnCode && codecs.length === 0)) || byRun.size === 0) return [];
    const cores = coresOf(recording);
    const usedCores = sumBy(byRun, ([run, extent]) => usedNs(recording, run, extent)) / passedNs;
    const isFound =
      workNs >= Math.max(ONE_THREAD.leastNs * byRun.size, ONE_THREAD.share * passedNs) &&
      callsNs <= ONE_THREAD.mostAtOnce * passedNs &&
      partOf(parts, 'run-queue') <= ONE_THREAD.mostQueued * callsNs &&
      usedCores >= ONE_THREAD.share &&
      cores - usedCores >= ONE_THREAD.freeCores;
    if (!isFound) return [];
    const what = isCodec ? [...new Set(codecs.map(({ name }) => name))].join(' and ') : 'its own code';
    const blame = isCodec ? undefined : blameOwnCode(scope, samples);
    const headline = `${scope.name} ran ${what} on one thread for ${Math.round(100 * Math.min(1, workNs / passedNs))}% of the time, while the program used about ${usedCores.toFixed(1)} of its ${counted(cores, 'core')}.`;
    const advice = isCodec ? codecs[0].advice : 'Try running it in workers, or a native library that uses threads.';
    return [
      {
        ...blame,
        code: 'one-thread',
        scope: scope.name,
        headline,
        evidence: [blame?.sentence],
        advice,
        frames: [],
        lostNs: null,
      },
    ];
  });
  // Spans may lie in one another, and a thread sets the pace only once.
  return found.slice(0, 1);
};
