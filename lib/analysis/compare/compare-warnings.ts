import { formatPercent } from '../../base/numbers.js';
import type { Warning, WarningCode } from '../../base/warnings.js';
import { counted } from '../../base/words.js';
import type { Recording } from '../../recording/model.js';
import { callsAtOnceIn } from '../scopes/calls-at-once.js';
import type { LeftOutScope } from './left-out.js';
import { mapSides, SIDES, type Sides } from './pairing.js';
import type { ComparedScope } from './scope-comparison.js';
import { approximationWarnings, recordingWarnings } from '../scopes/scope-warnings.js';

const UNLIKE_OVERLAP = 1.2;
const LEAST_SIDE_BY_SIDE = 0.75;
const NAMED_ODD_RUNS = 5;

function scopeWarningsOf({ pair, result, isSameProgram }: ComparedScope, atOnce: Sides<number>): Warning[] {
  const { name, unmatched, change, runs, judgedRuns, oddRuns, judged, overlap, isOfAllCalls, failed } = result;
  const warnings: Warning[] = [];
  const warn = (code: WarningCode, message: string): number => warnings.push({ code, message: `${name}: ${message}.` });
  if (isSameProgram)
    warn(
      'same-program',
      'both sides ran almost exactly the same instructions in every frame. Check that one build was not measured twice',
    );
  if (unmatched.base + unmatched.new > Math.ceil(failed.base + failed.new)) {
    warn(
      'unmatched',
      `${counted(unmatched.base, 'frame')} of the base and ${counted(unmatched.new, 'frame')} of the new side have no partner, and ${isOfAllCalls ? 'count only in the verdict' : 'are left out'}`,
    );
  }
  if (judgedRuns.base + judgedRuns.new < runs.base + runs.new) {
    warn(
      'incomplete-runs',
      `the verdict leaves out ${counted(runs.base - judgedRuns.base, 'run')} of the base and ${counted(runs.new - judgedRuns.new, 'run')} of the new side, for lacking too many frames`,
    );
  }
  if (oddRuns.length > 0) {
    const named = oddRuns.slice(0, NAMED_ODD_RUNS).map(({ side, run, value }) => {
      const ratio = value / (judged[side] ?? NaN);
      return `run ${run} of the ${side === 'new' ? 'new side' : side}${Number.isFinite(ratio) ? `, at ${ratio.toPrecision(3)} times its usual figure` : ''}`;
    });
    warn(
      'odd-run',
      `the verdict leaves out ${counted(oddRuns.length, 'run')} that waited far longer for a CPU than the rest: ${named.join('; ')}`,
    );
  }
  if (overlap !== undefined && overlap < LEAST_SIDE_BY_SIDE && result.madeBy !== 'library') {
    warn(
      'ran-apart',
      `the sides were in this scope at the same time for only ${formatPercent(overlap)} of it, so they did not meet the same noise, and the interval is wider. One may start later, or wait for a lock that they share. A longer input helps`,
    );
  }
  if (overlap === undefined && Math.max(atOnce.base, atOnce.new) > UNLIKE_OVERLAP * Math.min(atOnce.base, atOnce.new)) {
    warn(
      'different-overlap',
      `on average the base has ${atOnce.base.toFixed(1)} calls open at once, and the new side ${atOnce.new.toFixed(1)}. A call's time includes waiting for the others, so this compares latency, not throughput. For that, compare a range around all the work`,
    );
  }
  if (pair.base.recurses === true || pair.new.recurses === true)
    warn(
      'recursive',
      'its calls recurse, and the totals here count inner calls again. Compare a scope around the outermost call',
    );
  const paired = { base: [...pair.metricNames.values()], new: [...pair.metricNames.keys()] };
  const alone = SIDES.flatMap((side) =>
    [...pair[side].metrics.keys()].filter((metric) => !paired[side].includes(metric)),
  );
  if (alone.length > 0)
    warn('different-events', `only one side counted ${alone.join(', ')}. Record both with the same events`);
  if (
    result.unknownBecause === 'noise' &&
    result.madeBy !== 'library' &&
    // Noise that both runs of a pair share cancels out, so it does not widen a paired interval.
    !change.paired &&
    change.noise !== null &&
    change.estimate !== null &&
    change.noise > Math.abs(change.estimate)
  ) {
    const percent = (share: number): string => `${Math.abs(100 * share).toPrecision(2)}%`;
    warn(
      'noisy',
      `runs differ from each other by ${percent(change.noise)}, which is more than the sides do (${percent(change.estimate)})`,
    );
  }
  return warnings;
}

/** `metric` is the judged metric. A warning names the scopes that were left out for lacking it. */
export function comparisonWarnings(
  recordings: Sides<Recording>,
  compared: ComparedScope[],
  leftOut: LeftOutScope[],
  metric: string,
): Warning[] {
  const paired = mapSides(recordings, (_, side) => compared.map(({ pair }) => pair[side]));
  const namesOf = (wanted: LeftOutScope['because']): string =>
    leftOut.flatMap(({ name, because }) => (because === wanted ? name : [])).join(', ');
  const atOnce = new Map([
    ...callsAtOnceIn(recordings.base, paired.base),
    ...callsAtOnceIn(recordings.new, paired.new),
  ]);
  const warnings = compared.flatMap((each) =>
    scopeWarningsOf(
      each,
      mapSides(each.pair, (scope) => atOnce.get(scope)?.mean ?? 1),
    ),
  );
  if (namesOf('no-metric'))
    warnings.push({
      code: 'unjudged-scopes',
      message: `These scopes have no ${metric}, and are left out: ${namesOf('no-metric')}.`,
    });
  const machines = mapSides(recordings, ({ processes }) =>
    processes
      .slice(0, 1)
      .map(({ cpu, cores, kernel }) => `${cpu}, ${counted(cores, 'core')}, Linux ${kernel}`)
      .join(),
  );
  if (machines.base && machines.new && machines.base !== machines.new) {
    warnings.push({
      code: 'different-machines',
      message: `The base ran on ${machines.base}, and the new side on ${machines.new}. Record both on one machine.`,
    });
  }
  for (const side of SIDES) {
    const alone = namesOf(`only-${side}`);
    if (alone) warnings.push({ code: 'unmatched-scopes', message: `Only the ${side} side has ${alone}.` });
    warnings.push(
      ...recordingWarnings(recordings[side]).map(({ code, message }) => ({ code, message: `${side}: ${message}` })),
    );
  }
  return [...warnings, ...approximationWarnings(compared.flatMap(({ result }) => result.whatIf))];
}
