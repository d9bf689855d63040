// `framescope/analysis`: what the command line gives, for programs and tests. It needs no addon.
import { type CallRow, callRows, rowScopes } from './analysis/scopes/call-rows.js';
import type { Comparison } from './analysis/compare/compare.js';
import { AGGREGATES } from './analysis/compare/fold.js';
import { type CompareOptions, compareRecordings, reportRecording } from './analysis/results/from-files.js';
import { MOST_LISTED } from './analysis/results/listing.js';
import type { ReportOptions } from './analysis/results/report.js';
import type { Report } from './analysis/results/report-shape.js';
import { STATISTICS } from './analysis/compare/verdict/judged-metric.js';
import { checkChoice, checkInteger, checkName, checkOptions, invalid, shown } from './base/checks.js';
import { checkBudget, checkSteps } from './protocol/journeys.js';
import { openRecording, type ReadingOptions } from './recording/open.js';

export type { Budgets } from './analysis/scopes/budgets.js';
export type { CallRow } from './analysis/scopes/call-rows.js';
export type { StallReport } from './analysis/paths/stalls.js';
export type { Comparison } from './analysis/compare/compare.js';
export type { Finding } from './analysis/findings/finding.js';
export type { StepReport } from './analysis/paths/steps.js';
export type { Labels } from './protocol/labels.js';
export type { SlowCall } from './analysis/scopes/frame-totals.js';
export type { CompareOptions } from './analysis/results/from-files.js';
export type { JourneyReport } from './analysis/paths/journeys/journey.js';
export type { OpenCall } from './analysis/scopes/open-calls.js';
export type { ReportOptions } from './analysis/results/report.js';
export type { Report } from './analysis/results/report-shape.js';
export type { ScopeComparison } from './analysis/compare/scope-comparison.js';
export type { ScopeReport } from './analysis/scopes/scope-report.js';
export type { HotFunction } from './analysis/stacks/stacks.js';
export type { Duration } from './base/duration.js';
export { type ErrorCode, FramescopeError } from './base/errors.js';
export type { Stats } from './base/stats.js';
export type { Warning, WarningCode } from './base/warnings.js';
export type { Cause, Causes } from './protocol/causes.js';
export type { ReadingOptions } from './recording/open.js';

export interface CallsOptions extends ReadingOptions {
  /** Include the calls of plain ranges. */
  ranges?: boolean;
}

function checkRequest(owner: string, paths: unknown[], options: ReadingOptions, further: string[] = []): void {
  for (const path of paths) {
    if (typeof path !== 'string' || path === '' || path.includes('\0'))
      throw invalid(`${owner} needs the path of a recording, not ${shown(path)}.`);
  }
  checkOptions(options, ['last', 'since', 'until', 'decimal', 'columns', ...further], owner);
  if (options.columns !== undefined && typeof options.columns !== 'string')
    throw invalid('columns must be text, such as "elapsed=frametime:ms".');
  if (options.decimal !== undefined) checkChoice(options.decimal, ['point', 'comma'], 'decimal');
}

/** A copy that equals what `--json` prints, so it has no undefined properties. */
const asPrinted = <Result>(result: Result): Result => JSON.parse(JSON.stringify(result)) as Result;

/** What `framescope report --json` prints. `recording` is a capture file, a CSV file, or a folder of either. */
export async function report(recording: string, options: ReadingOptions & ReportOptions = {}): Promise<Report> {
  checkRequest('report()', [recording], options, ['budgetMs', 'everyMs', 'journey', 'limit']);
  const { budgetMs = {}, everyMs = {}, journey, limit } = options;
  for (const [option, given] of Object.entries<unknown>({ budgetMs, everyMs }))
    for (const ms of typeof given === 'object' && given !== null ? Object.values(given) : [given])
      checkBudget(ms, option);
  if (journey !== undefined) checkSteps(journey, 'journey');
  if (limit !== undefined) checkInteger(limit, 1, MOST_LISTED, 'limit');
  const read = await reportRecording(recording, options);
  read.recording.close();
  return asPrinted(read.result);
}

/** What `framescope compare --json` prints. */
export async function compare(base: string, next: string, options: CompareOptions = {}): Promise<Comparison> {
  checkRequest('compare()', [base, next], options, [
    'scope',
    'aggregate',
    'skip',
    'metric',
    'statistic',
    'failAbove',
    'failUnknown',
  ]);
  const { scope, aggregate, skip, metric, statistic, failAbove, failUnknown = false } = options;
  if (typeof failUnknown !== 'boolean') throw invalid(`failUnknown must be true or false, not ${shown(failUnknown)}.`);
  if (metric !== undefined) checkName(metric, 'metric');
  if (statistic !== undefined) checkChoice(statistic, STATISTICS, 'statistic');
  if (failAbove !== undefined && !(Number.isFinite(failAbove) && failAbove >= 0))
    throw invalid(`failAbove must be a percentage, such as 5, not ${shown(failAbove)}.`);
  if (scope !== undefined) checkName(scope, 'scope');
  if (aggregate !== undefined) checkChoice(aggregate, AGGREGATES, 'aggregate');
  if (skip !== undefined) checkInteger(skip, 0, Number.MAX_SAFE_INTEGER, 'skip');
  const { result, recordings } = await compareRecordings({ base, new: next }, options);
  for (const each of [recordings.base, recordings.new]) each.close();
  return asPrinted(result);
}

/** The rows that `framescope export --format frames` writes. They are read as they are asked for. */
export async function* calls(recording: string, options: CallsOptions = {}): AsyncGenerator<CallRow, void> {
  checkRequest('calls()', [recording], options, ['ranges']);
  const { ranges = false } = options;
  if (typeof ranges !== 'boolean') throw invalid(`ranges must be true or false, not ${shown(ranges)}.`);
  const opened = await openRecording(recording, options);
  try {
    for (const row of callRows(opened, rowScopes(opened, ranges))) yield row;
  } finally {
    opened.close();
  }
}
