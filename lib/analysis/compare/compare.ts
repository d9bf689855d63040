import { FramescopeError } from '../../base/errors.js';
import type { Warning } from '../../base/warnings.js';
import type { Recording } from '../../recording/model.js';
import { hasCalls } from '../../recording/scope-data.js';
import type { Window } from '../../recording/window.js';
import { inBuckets } from '../scopes/buckets.js';
import { ELAPSED } from '../scopes/passes.js';
import { compareFunctions, compareRunFunctions, type FunctionComparison } from '../stacks/function-comparison.js';
import { Samples } from '../stacks/samples.js';
import { comparisonWarnings } from './compare-warnings.js';
import type { Aggregate, FoldOptions } from './fold.js';
import { type Gate, gateOf, type GateOptions } from './gate.js';
import { type LeftOutScope, leftOutScopes } from './left-out.js';
import { threadNamesOf } from './match.js';
import { mapSides, pairFrames, pairScopes, type ScopePair, type Sides } from './pairing.js';
import { type ComparedScope, ScopeComparer, type ScopeComparison } from './scope-comparison.js';
import { checkMetricWhenTogether, CPU_TIME, ranTogether, scopesWith } from './verdict/judged-metric.js';
import type { Setting } from './verdict/scope-judge.js';
import { compareWhole, isMeasured, type WholeComparison } from './whole-comparison.js';

export interface Comparison {
  whole: WholeComparison;
  /** Present with `failAbove` or `failUnknown`. */
  gate?: Gate;
  /** Present if only a part of the recordings was read. */
  window?: Window;
  /** Whether the sides ran at once on one CPU. Then it is their work that is compared, and not their waiting. */
  together: boolean;
  /** How each frame's runs are folded into the figures of `metrics`, `slowest`, `whatIf` and `correlations`. */
  aggregate: Aggregate;
  scopes: ScopeComparison[];
  leftOut: LeftOutScope[];
  /** The functions whose own CPU time changed, in the mean run. Absent unless both sides have stacks. */
  functions?: FunctionComparison[];
  warnings: Warning[];
}

function compareScopes(pairs: ScopePair[], setting: Setting & FoldOptions): ComparedScope[] {
  const { recordings } = setting;
  const threadNames = mapSides(recordings, threadNamesOf);
  const buckets = inBuckets([recordings.base, recordings.new], pairs, (pair) => [pair.base, pair.new]);
  const compared: ComparedScope[] = [];
  let comparer: ScopeComparer | undefined;
  for (const {
    item: pair,
    tables: [base, next],
    mostHeld,
    isLast,
  } of buckets) {
    if (comparer?.pair !== pair) comparer = new ScopeComparer(pair, setting, mostHeld);
    const tables = { base, new: next };
    comparer.add(tables, pairFrames(tables, threadNames, setting));
    if (isLast) compared.push(comparer.finish());
  }
  return compared;
}

function nothingInCommon(recordings: Sides<Recording>, hasPairs: boolean): FramescopeError {
  const names = mapSides(
    recordings,
    ({ scopes }) =>
      scopes
        .filter(hasCalls)
        .map(({ name }) => name)
        .join(', ') || 'none',
  );
  const cure =
    (recordings.base.window ?? recordings.new.window)
      ? 'Choose another window'
      : 'Name them alike, or pick one with --scope';
  return new FramescopeError(
    'nothing-in-common',
    hasPairs
      ? 'No frame has a time on both sides. Frames are matched by their ids, so give both sides the same ones, and do not --skip them all.'
      : `The sides share no scope. The base has ${names.base}, and the new side ${names.new}. ${cure}.`,
  );
}

export function makeComparison(recordings: Sides<Recording>, options: FoldOptions & GateOptions = {}): Comparison {
  const together = ranTogether(recordings);
  if (together) checkMetricWhenTogether(options.metric);
  const paired = pairScopes(recordings);
  const pairs = scopesWith(paired, options, together);
  const setting = { ...options, recordings, together, among: pairs.length };
  const compared = compareScopes(pairs, setting);
  const samples = mapSides(recordings, (recording) => Samples.of(recording));
  const scopes = compared.map(({ pair, result }) => ({ ...result, functions: compareFunctions(samples, pair) }));
  const leftOut = leftOutScopes(recordings, paired, pairs);
  const whole = compareWhole(compared, leftOut, setting);
  const hasFrames = scopes.some(({ metrics, failed }) => ELAPSED in metrics || failed.base + failed.new > 0);
  if (!hasFrames && (!isMeasured(whole.cpu) || options.scope !== undefined))
    throw nothingInCommon(recordings, paired.length > 0);
  return {
    whole,
    gate: gateOf({ whole, scopes, leftOut, together }, options),
    window: recordings.new.window ?? recordings.base.window,
    together,
    aggregate: options.aggregate ?? 'median',
    scopes,
    leftOut,
    functions: isMeasured(whole.cpu) ? compareRunFunctions(samples) : undefined,
    warnings: [
      ...comparisonWarnings(recordings, compared, leftOut, options.metric ?? CPU_TIME),
      ...samples.base.warnings,
      ...samples.new.warnings,
    ],
  };
}
