import { present, sum } from '../base/stats.js';
import type { Recording, Warning } from '../recording/model.js';
import type { ScopeComparison } from './compare.js';
import { countsInstructions } from './derived.js';
import { mapSides, pairedValues, type Pairing, type Sides } from './pairing.js';
import { callsAtOnce } from './passes.js';
import { counted, recordingWarnings } from './scope-warnings.js';

// Two builds of one algorithm differ by far more than this share of their instructions.
const SAME_INSTRUCTIONS = 0.001;
const UNLIKE_OVERLAP = 1.2;

function isSameProgram(pairing: Pairing): boolean {
  const counts = mapSides(
    pairing,
    ({ folded }) =>
      [...folded.metrics].find(([name, { values }]) => countsInstructions(name) && !values.every(Number.isNaN))?.[1],
  );
  if (!counts.base || !counts.new) return false;
  const { base, diff } = pairedValues(pairing, counts.base.values, counts.new.values);
  return sum(present(diff).map(Math.abs)) < SAME_INSTRUCTIONS * sum(present(base));
}

function scopeWarningsOf(
  pairing: Pairing,
  { name, unmatched, change, verdict, runs, judgedRuns }: ScopeComparison,
): Warning[] {
  const warnings: Warning[] = [];
  const warn = (code: string, message: string): number => warnings.push({ code, message: `${name}: ${message}.` });
  if (isSameProgram(pairing))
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
  const atOnce = mapSides(pairing, ({ scope }) => callsAtOnce(scope));
  if (Math.max(atOnce.base, atOnce.new) > UNLIKE_OVERLAP * Math.min(atOnce.base, atOnce.new)) {
    warn(
      'different-overlap',
      `on average the base has ${atOnce.base.toFixed(1)} calls open at once, and the new side ${atOnce.new.toFixed(1)}. A call's time includes waiting for the others, so this compares latency, not throughput. For that, compare a range around all the work`,
    );
  }
  const paired = { base: [...pairing.metricNames.values()], new: [...pairing.metricNames.keys()] };
  const alone = (['base', 'new'] as const).flatMap((side) =>
    [...pairing[side].scope.metrics.keys()].filter((metric) => !paired[side].includes(metric)),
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

export function comparisonWarnings(
  recordings: Sides<Recording>,
  pairings: Pairing[],
  scopes: ScopeComparison[],
): Warning[] {
  const warnings = scopes.flatMap((scope, index) => scopeWarningsOf(pairings[index], scope));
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
    const alone = recordings[side].scopes.filter(
      (scope) => scope.tables.length > 0 && !pairings.some((pairing) => pairing[side].scope === scope),
    );
    if (alone.length > 0)
      warnings.push({
        code: 'unmatched-scopes',
        message: `Only the ${side} side has ${alone.map(({ name }) => name).join(', ')}.`,
      });
    warnings.push(
      ...recordingWarnings(recordings[side]).map(({ code, message }) => ({ code, message: `${side}: ${message}` })),
    );
  }
  return warnings;
}
