// A cause that holds up all of a scope's frames alike.
import { sumBy } from '../../base/collections.js';
import { formatTime } from '../../base/numbers.js';
import { counted } from '../../base/words.js';
import { partOf, totalOfParts } from '../../protocol/parts.js';
import type { Step } from '../../recording/critical-path.js';
import { countedCalls } from '../paths/losses.js';
import { isFirstMention, namedEntries } from '../stacks/samples.js';
import { wereCoresFull } from '../whole-run/slices.js';
import { blameLoop } from './blame.js';
import type { Facts, Rule } from './finding.js';
import { CULPRIT } from './thresholds.js';
import { ADVICE, didOf, lostWords, queueAdvice, queuedFor } from './wording.js';

/** `steps` are some calls' waits for their workers' starts. */
function workersStarts(steps: Step[], { samples, recording: { threads } }: Facts): string {
  const tids = new Set(steps.map(({ tid }) => tid));
  const started = threads.filter(
    ({ isWatched, tid, pid, pass }) => (isWatched === true || tids.has(tid ?? undefined)) && tid !== pid && pass === 0,
  ).length;
  const entries = [
    ...namedEntries(
      samples.profiles,
      (entry, profile) => isFirstMention(entry, profile) && tids.has(threads[entry.thread].tid ?? undefined),
    ),
  ];
  const share =
    sumBy(entries, ([{ isLoading }, { amount }]) => (isLoading ? amount : 0)) /
    sumBy(entries, ([, { amount }]) => amount);
  return `At least ${counted(started, 'worker')} started${share >= CULPRIT.share ? `, and spent about ${Math.round(100 * share)}% of their time loading modules` : ''}.`;
}

export const hindrances: Rule = (facts) =>
  facts.lost.hindrances.map(({ cause, explained, lostNs }) => {
    const { scope, all, slow, ordinary } = explained;
    const limits = facts.recording.threads.find((thread) => Object.keys(thread.limits ?? {}).length > 0)?.limits;
    const share = `${scope.causes.inferred.has(cause) ? 'about ' : ''}${Math.round((100 * lostNs) / totalOfParts(all.parts))}%`;
    const blame = cause === 'event-loop' ? blameLoop(facts.extents.threadsOf(scope), facts.samples) : undefined;
    const steps = cause === 'thread-pool' ? explained.usualSteps.withMostOf(cause) : [];
    const wereFull = [...facts.extents.byRunOf(scope)].every(([run, extent]) =>
      wereCoresFull(facts.slices, run, extent),
    );
    const isStart = steps.at(0)?.kind === 'start';
    return {
      ...blame,
      code: cause,
      scope: scope.name,
      headline: `The ${countedCalls(scope, all.calls)} ${queuedFor(steps.at(0)) ?? didOf(cause, limits)} for ${share} of their time (${lostWords(lostNs, all.calls, facts)}).`,
      evidence: [
        lostNs <= facts.elapsedNs && `An ordinary one lost ${formatTime(partOf(ordinary, cause))} that way.`,
        blame?.sentence,
        isStart && workersStarts(steps, facts),
      ],
      advice: cause === 'thread-pool' ? queueAdvice(steps.at(0), wereFull) : ADVICE[cause],
      calls: slow.filter((call) => explained.causeOf(call) === cause),
      during: Array.from(facts.extents.byRunOf(scope), ([run, [start, end]]) => ({ run, start, elapsed: end - start })),
      lostNs,
    };
  });
