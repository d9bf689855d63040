import { FramescopeError } from '../../base/errors.js';
import type { Warning } from '../../base/warnings.js';
import type { Recording } from '../../recording/model.js';
import type { Window } from '../../recording/window.js';
import { inBuckets } from '../scopes/buckets.js';
import { comparisonWarnings } from './compare-warnings.js';
import type { Aggregate, FoldOptions } from './fold.js';
import { threadNamesOf } from './match.js';
import { mapSides, pairFrames, pairScopes, type Sides } from './pairing.js';
import { ELAPSED } from '../scopes/passes.js';
import { type ComparedScope, ScopeComparer, type ScopeComparison } from './scope-comparison.js';
import { compareFunctions } from '../stacks/function-comparison.js';
import { Samples } from '../stacks/samples.js';
import {
  checkMetricWhenTogether,
  CPU_TIME,
  type JudgingOptions,
  ranTogether,
  scopesWith,
} from './verdict/judged-metric.js';

export interface Comparison {
  /** Present if only a part of the recordings was read. */
  window?: Window;
  /** Whether the sides ran at once on one CPU. Then it is their work that is compared, and not their waiting. */
  together: boolean;
  /** How each frame's runs are folded into the figures of `metrics`, `slowest`, `whatIf` and `correlations`. */
  aggregate: Aggregate;
  scopes: ScopeComparison[];
  warnings: Warning[];
}

export function makeComparison(recordings: Sides<Recording>, options: FoldOptions & JudgingOptions = {}): Comparison {
  const together = ranTogether(recordings);
  if (together) checkMetricWhenTogether(options.metric);
  const [paired, metric] = [pairScopes(recordings), options.metric ?? (together ? CPU_TIME : ELAPSED)];
  const pairs = scopesWith(paired, metric);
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
    if (comparer?.pair !== pair) comparer = new ScopeComparer(pair, { ...options, recordings, together }, mostHeld);
    const tables = { base, new: next };
    comparer.add(tables, pairFrames(tables, threadNames, options));
    if (isLast) compared.push(comparer.finish());
  }
  const samples = mapSides(recordings, (recording) => Samples.of(recording));
  const scopes = compared.map(({ pair, result }) => ({ ...result, functions: compareFunctions(samples, pair) }));
  if (!scopes.some(({ metrics }) => ELAPSED in metrics)) {
    throw new FramescopeError(
      'nothing-in-common',
      'No frame has a time on both sides. Frames are matched by their ids, so give both sides the same ones, and do not --skip them all.',
    );
  }
  return {
    window: recordings.new.window ?? recordings.base.window,
    together,
    aggregate: options.aggregate ?? 'median',
    scopes,
    warnings: [
      ...comparisonWarnings(recordings, paired, compared, metric),
      ...samples.base.warnings,
      ...samples.new.warnings,
    ],
  };
}
