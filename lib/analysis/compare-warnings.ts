import type { Warning, WarningCode } from '../base/warnings.js';
import { counted } from '../base/words.js';
import { hasCalls, type Recording } from '../recording/model.js';
import { callsAtOnceIn } from './calls-at-once.js';
import { mapSides, type Sides } from './pairing.js';
import type { ComparedScope } from './scope-comparison.js';
import { approximationWarnings, recordingWarnings } from './scope-warnings.js';

const UNLIKE_OVERLAP = 1.2;

function scopeWarningsOf({ pair, result, isSameProgram }: ComparedScope, atOnce: Sides<number>): Warning[] {
  const { name, unmatched, change, verdict, runs, judgedRuns } = result;
  const warnings: Warning[] = [];
  const warn = (code: WarningCode, message: string): number => warnings.push({ code, message: `${name}: ${message}.` });
  if (isSameProgram)
    warn(
      'same-program',
      'both sides ran almost exactly the same instructions in every frame. Check that one build was not measured twice',
    );
  if (unmatched.base + unmatched.new > 0) {
    warn(
      'unmatched',
      `${counted(unmatched.base, 'frame')} of the base and ${counted(unmatched.new, 'frame')} of the new side have no partner, and are left out`,
    );
  }
  if (judgedRuns.base + judgedRuns.new < runs.base + runs.new) {
    warn(
      'incomplete-runs',
      `the verdict leaves out ${counted(runs.base - judgedRuns.base, 'run')} of the base and ${counted(runs.new - judgedRuns.new, 'run')} of the new side, for lacking too many frames`,
    );
  }
  if (Math.max(atOnce.base, atOnce.new) > UNLIKE_OVERLAP * Math.min(atOnce.base, atOnce.new)) {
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
  const alone = (['base', 'new'] as const).flatMap((side) =>
    [...pair[side].metrics.keys()].filter((metric) => !paired[side].includes(metric)),
  );
  if (alone.length > 0)
    warn('different-events', `only one side counted ${alone.join(', ')}. Record both with the same events`);
  if (change.noise !== null && change.estimate !== null && change.noise > Math.abs(change.estimate)) {
    const percent = (share: number): string => `${Math.abs(100 * share).toPrecision(2)}%`;
    const advice = verdict === 'same' ? '. More runs, or a quieter machine, would show a smaller difference' : '';
    warn(
      'noisy',
      `runs differ from each other by ${percent(change.noise)}, which is more than the sides do (${percent(change.estimate)})${advice}`,
    );
  }
  return warnings;
}

export function comparisonWarnings(recordings: Sides<Recording>, compared: ComparedScope[]): Warning[] {
  const paired = mapSides(
    { base: 'base', new: 'new' } as const,
    (side) => new Set(compared.map(({ pair }) => pair[side])),
  );
  const atOnce = new Map([
    ...callsAtOnceIn(recordings.base, [...paired.base]),
    ...callsAtOnceIn(recordings.new, [...paired.new]),
  ]);
  const warnings = compared.flatMap((each) =>
    scopeWarningsOf(
      each,
      mapSides(each.pair, (scope) => atOnce.get(scope)?.mean ?? 1),
    ),
  );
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
  for (const side of ['base', 'new'] as const) {
    const alone = recordings[side].scopes.filter((scope) => hasCalls(scope) && !paired[side].has(scope));
    if (alone.length > 0)
      warnings.push({
        code: 'unmatched-scopes',
        message: `Only the ${side} side has ${alone.map(({ name }) => name).join(', ')}.`,
      });
    warnings.push(
      ...recordingWarnings(recordings[side]).map(({ code, message }) => ({ code, message: `${side}: ${message}` })),
    );
  }
  return [...warnings, ...approximationWarnings(compared.flatMap(({ result }) => result.whatIf))];
}
