// Compares what whole runs used. That needs no frames, and misses nothing that lies between them.
import { groupBy, sumBy } from '../../base/collections.js';
import type { Usage } from '../../protocol/notes.js';
import { isExcerpt, type Recording } from '../../recording/model.js';
import { ELAPSED } from '../scopes/passes.js';
import type { LeftOutScope } from './left-out.js';
import { mapSides, SIDES, type Sides } from './pairing.js';
import type { ComparedScope } from './scope-comparison.js';
import type { RunFigure } from './verdict/fit.js';
import { despiteFailures, judge, noVerdict } from './verdict/judge.js';
import { CPU_TIME, toleranceOf } from './verdict/judged-metric.js';
import { moreFailuresIn } from './verdict/run-totals.js';
import { type FigureVerdict, type Setting, verdictOf } from './verdict/scope-judge.js';

export const PEAK_MEMORY = 'peak-memory';

// Peak memory can be off by this share. The kernel counts resident pages in batches, and even a longer variable's value
// changes what an allocator does.
const PEAK_ERROR = 0.01;

export interface WholeVerdict extends FigureVerdict {
  /** Why this figure was not measured. Absent if it was. */
  reason?: string;
}

/** For memory, `slower` means more. */
export interface WholeComparison {
  elapsed: WholeVerdict;
  /** The CPU time of all threads and children. */
  cpu: WholeVerdict;
  /** The peak of the largest process. */
  memory: WholeVerdict;
}

export const isMeasured = ({ reason }: WholeVerdict): boolean => reason === undefined;

/** Sides that share a CPU have only their work to compare. */
export const timeOfWhole = ({ elapsed, cpu }: WholeComparison): WholeVerdict => (isMeasured(elapsed) ? elapsed : cpu);

function whyUnmeasured(recordings: Sides<Recording>): string | undefined {
  const both = SIDES.map((side) => recordings[side]);
  if (both.some(({ processes }) => processes.length === 0)) return 'a CSV file has only calls';
  if (both.some(isExcerpt)) return 'only a part of each run was read';
  if (both.some(({ usage }) => usage.size === 0))
    return 'a side is a rolling capture, is cut off, or was recorded by an older framescope';
  const kinds = new Set(both.flatMap(({ usage }) => [...usage.values()].map(({ of }) => of)));
  return kinds.size > 1 ? 'some runs are whole commands, and some are captures that a program made' : undefined;
}

/**
 * For each run, the longest total wait for a CPU in any one scope. Scopes whose calls may overlap are skipped, because
 * their waits do not add up to the run's delay.
 */
function heldNsByRun(compared: ComparedScope[], side: keyof Sides<unknown>): Map<number, number> {
  const held = new Map<number, number>();
  for (const { pair, runTotals } of compared) {
    if (pair[side].executions.some(({ hasSpans }) => hasSpans) || pair[side].recurses) continue;
    for (const { run, heldNs } of runTotals[side]) held.set(run, Math.max(heldNs, held.get(run) ?? 0));
  }
  return held;
}

/**
 * For each run, the CPU time of the children that were still running, as the preload last saw it. The kernel's figure
 * for a command lacks the children that nobody waited for.
 */
function strayCpuNs({ children }: Recording): Map<number, number> {
  const strays = groupBy(
    children.filter(({ state }) => state === 'running'),
    ({ run }) => run,
  );
  return new Map([...strays].map(([run, own]) => [run, sumBy(own, ({ cpuNs }) => cpuNs ?? 0)]));
}

function doChildrenFailMore(recordings: Sides<Recording>): boolean {
  const runs = mapSides(recordings, ({ usage, children }) => {
    const byRun = groupBy(children, ({ run }) => run);
    return [...usage.keys()].map((run) => {
      const own = byRun.get(run) ?? [];
      return { calls: own.length, failed: own.filter(({ state }) => state === 'failed').length };
    });
  });
  return moreFailuresIn(runs) === 'always';
}

export function compareWhole(compared: ComparedScope[], leftOut: LeftOutScope[], setting: Setting): WholeComparison {
  const { recordings, together } = setting;
  const terms = { tolerance: toleranceOf(setting), together, among: together ? 2 : 3 };
  const doesLess =
    compared.some(({ result }) => result.moreFailures === 'always') ||
    leftOut.some(({ because, hasOnlyFailed }) => because === 'only-new' && hasOnlyFailed) ||
    doChildrenFailMore(recordings);

  function compare(metric: string, part: keyof Usage, whyNot = whyUnmeasured(recordings)): WholeVerdict {
    const figures = mapSides(recordings, ({ usage, pairs }, side) => {
      const held = metric === ELAPSED ? heldNsByRun(compared, side) : undefined;
      const stray = metric === CPU_TIME ? strayCpuNs(recordings[side]) : undefined;
      return [...usage].flatMap(([run, { [part]: value }]): RunFigure[] =>
        value === undefined
          ? []
          : [{ run, value: value + (stray?.get(run) ?? 0), pair: pairs.get(run)?.key, heldNs: held?.get(run) }],
      );
    });
    const lacking = sumBy(SIDES, (side) => Number(figures[side].length === 0));
    const reason = whyNot ?? (lacking > 0 ? 'the kernel gives no peak for so small or so short a run' : undefined);
    if (reason) return { ...verdictOf(noVerdict('not-measured', terms), { base: [], new: [] }, metric), reason };
    const verdict = verdictOf(
      judge(figures, { ...terms, bias: metric === PEAK_MEMORY ? PEAK_ERROR : 0 }),
      figures,
      metric,
    );
    return doesLess ? despiteFailures(verdict) : verdict;
  }

  return {
    elapsed: compare(ELAPSED, 'elapsedNs', together ? 'the sides ran together, and waited for each other' : undefined),
    cpu: compare(CPU_TIME, 'cpuNs'),
    memory: compare(PEAK_MEMORY, 'peakBytes'),
  };
}
