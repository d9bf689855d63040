// A comparison as a page: the whole run's verdict, the changed functions, the worst frames, then the evidence.
import { scopeTitle } from '../../recording/scope-data.js';
import { causeValues } from '../../analysis/paths/cause-columns.js';
import type { Comparison } from '../../analysis/compare/compare.js';
import type { Aggregate, FoldOptions } from '../../analysis/compare/fold.js';
import { threadNamesOf } from '../../analysis/compare/match.js';
import {
  mapSides,
  matchedRuns,
  matchedValues,
  pairFrames,
  type Pairing,
  pairScopes,
  runsOf,
  type ScopePair,
  SIDES,
  type Sides,
} from '../../analysis/compare/pairing.js';
import { ELAPSED } from '../../analysis/scopes/passes.js';
import type { ScopeComparison } from '../../analysis/compare/scope-comparison.js';
import { isMeasured } from '../../analysis/compare/whole-comparison.js';
import { keyMaker, sampledRuns } from '../../analysis/stacks/function-comparison.js';
import { callsIn, Samples } from '../../analysis/stacks/samples.js';
import { runningStacks } from '../../analysis/stacks/stacks-report.js';
import { sumBy } from '../../base/collections.js';
import { formatCount, formatTime } from '../../base/numbers.js';
import { causeColumn, CAUSES } from '../../protocol/causes.js';
import type { Recording } from '../../recording/model.js';
import { hasTimes, scopeSection, wholeRuns } from '../compare/document.js';
import { gateLines } from '../compare/gate.js';
import { remarksOnAll, verdictTable, wholeSummary } from '../compare/overview.js';
import { foldedWords, leadingFrames, summaryOf } from '../compare/summary.js';
import { slowestTable } from '../compare/tables.js';
import { byVerdict, verdictWord } from '../compare/verdict-words.js';
import { figure, type Panel, type Point, type Section, sectionCell, type Table } from '../document.js';
import { formatChange } from '../format.js';
import { changedFunctionsTable } from '../function-tables.js';
import type { Link, Metric, Part, Track } from './data.js';
import { Explorer, overallR } from './explorer.js';
import { type CallStacks, differentialFlame, flamePanel } from './flame-graph.js';
import { markup } from './html.js';
import { DETAILED_SCOPES, overviewSections } from './overview.js';

const LEADING_SCOPES = 5;
const LEADING_FRAMES = 6;

/** The time that a scope lost. The verdict's figures are preferred, because folded frames hide random stalls. */
function lostNsOf(scope: ScopeComparison): number | null {
  const { judged, timeMetric, metrics } = scope;
  if (judged.metric === timeMetric && judged.statistic === 'total' && judged.base !== null && judged.new !== null)
    return judged.new - judged.base;
  return hasTimes(scope) ? metrics[timeMetric].diff.total : null;
}

function partsOf(pairing: Pairing, { causes = {}, estimates }: ScopeComparison, aggregate: Aggregate): Part[] {
  const shown = CAUSES.filter((cause) => causes[cause] && causes[cause].base + causes[cause].new > 0);
  if (shown.length === 0) return [];
  const splits = mapSides(pairing, ({ folded }) => {
    const { elapsed, causes: others } = folded.split(aggregate);
    return { elapsed, causes: new Map([...others].map(([cause, values]) => [cause, { values }])) };
  });
  return shown.map((cause) => ({
    name: cause,
    color: cause,
    isEstimate: Object.hasOwn(estimates, causeColumn(cause)),
    sides: SIDES.map((side) =>
      matchedValues(pairing[side], causeValues(splits[side], cause) ?? splits[side].elapsed.map(() => 0)),
    ),
  }));
}

function runTimesOf(pairing: Pairing, pair: ScopePair, names: Sides<string>): Track['runTimes'] {
  const columns = matchedRuns(pairing, names);
  return SIDES.map((side) => runsOf(pair[side]).map((run, index) => ({ run, times: columns[side][index] })));
}

function toTrack(pairing: Pairing, pair: ScopePair, scope: ScopeComparison, aggregate: Aggregate): Track {
  const { timeMetric, correlations, estimates, runs } = scope;
  const namesOf = (name: string): Sides<string> => ({ base: pair.metricNames.get(name) ?? name, new: name });
  const others = Object.keys(scope.metrics).filter((name) => name !== ELAPSED && name !== timeMetric);
  const metrics = [timeMetric, ...others].map((name): Metric => {
    const found = SIDES.flatMap((side) => pairing[side].folded.metrics.get(namesOf(name)[side]) ?? []);
    const matched = (part: 'values' | 'elapsed'): Float64Array[] =>
      found.map((metric, index) => matchedValues(pairing[SIDES[index]], metric[part]));
    const isLaterPass = found.some(({ elapsed }, index) => elapsed !== pairing[SIDES[index]].folded.elapsed);
    return {
      name,
      sides: matched('values'),
      ownElapsed: isLaterPass ? matched('elapsed') : undefined,
      r: overallR(correlations, name),
      isEstimate: Object.hasOwn(estimates, name),
    };
  });
  return {
    name: scopeTitle(scope),
    caption: `Each matched frame's ${timeMetric === ELAPSED ? 'time' : timeMetric}, in the order of their ids${foldedWords(scope, aggregate)}.`,
    sideNames: [...SIDES],
    frame: pairing.keys.frame,
    frameRest: pairing.keys.frameRest,
    thread: Float64Array.from(pairing.keys.thread),
    metrics,
    parts: partsOf(pairing, scope, aggregate),
    runTimes: runs.base + runs.new > 2 ? runTimesOf(pairing, pair, namesOf(timeMetric)) : undefined,
  };
}

/** `profileOf` gives a side's samples, and the number of calls or runs that they cover. */
function flamesOf(
  recordings: Sides<Recording>,
  per: 'call' | 'run',
  profileOf: (samples: Samples, side: keyof Sides<unknown>) => Omit<CallStacks, 'name'>,
): Panel {
  const { base, new: next } = mapSides(recordings, (recording, side) => ({
    name: side === 'base' ? 'the base' : 'the new side',
    ...profileOf(Samples.of(recording), side),
  }));
  const keyOf = keyMaker([base.stacks, next.stacks]);
  // The base gets a graph too, because code that the new side no longer runs has no box in the new side's graph.
  return flamePanel([...differentialFlame(next, base, keyOf, per), ...differentialFlame(base, next, keyOf, per)]);
}

const scopeFlames = (recordings: Sides<Recording>, pair: ScopePair): Panel =>
  flamesOf(recordings, 'call', (samples, side) => ({
    stacks: samples.stacksOfScope(pair[side]),
    calls: callsIn(samples.ofScope(pair[side])),
  }));

function functionsSection({ functions }: Comparison, recordings: Sides<Recording>): Section {
  if (!functions) return { panels: [] };
  const flames = flamesOf(recordings, 'run', (samples) => ({
    stacks: runningStacks(samples),
    calls: sampledRuns(samples),
  }));
  const notes = functions.length === 0 ? ["No function's own time changed by more than the samples can tell."] : [];
  return {
    panels: [
      changedFunctionsTable(functions, 'run'),
      { notes },
      { summary: functions.length === 0 ? 'All functions' : 'Where they are called', folded: [flames] },
    ],
  };
}

/** The first rows of a scope's table of frames, as far as they stand out. */
function worstFramesTable(scope: ScopeComparison, aggregate: Aggregate): Table {
  const slowest = scope.verdict === 'faster' ? [] : leadingFrames(scope).slice(0, LEADING_FRAMES);
  const { header, rows } = slowestTable({ ...scope, slowest }, aggregate);
  // The last column is for `focus`, and would not fit beside the chart.
  const title = `The frames of ${scopeTitle(scope)} that lose most`;
  return { title, header: header.slice(0, -1), rows: rows.map((row) => row.slice(0, -1)), textColumns: 0 };
}

/** The first sentence is the verdict, which stands in bold. */
function pointOf(summary: string, title = ''): Point {
  const [verdict, ...evidence] = summary.split(/(?<=\.) /);
  return { headline: title + verdict, evidence };
}

function wholeVerdict(comparison: Comparison): Panel {
  const { headline, evidence } = pointOf(wholeSummary(comparison));
  return { pageOnly: markup`<p class="lead"><strong>${headline}</strong> ${evidence.join(' ')}</p>` };
}

/** A phone shows only the first columns, so the most important ones are moved to the front. */
function wholeTable(comparison: Comparison): Table {
  const reordered = <Item>([, verdict, figure, base, next, change, interval]: Item[]): Item[] => [
    figure,
    verdict,
    change,
    interval,
    base,
    next,
  ];
  const { header, rows } = verdictTable(comparison, []);
  return { header: reordered(header).with(0, 'whole run'), rows: rows.map(reordered), textColumns: 2 };
}

function overviewTable(scopes: ScopeComparison[]): Table {
  const rows = scopes.map((scope) => [
    sectionCell(scopeTitle(scope)),
    verdictWord(scope),
    figure(scope.frames, formatCount),
    figure(scope.change.estimate, formatChange),
    figure(lostNsOf(scope), formatTime),
  ]);
  return { header: ['scope', 'verdict', 'frames', 'change', 'time lost'], rows, textColumns: 2 };
}

function worstFramesOf(scope: ScopeComparison): Link | undefined {
  const frames = leadingFrames(scope).map(({ frame }) => frame);
  return scope.verdict === 'slower' && frames.length > 0
    ? { to: 'frames', track: scopeTitle(scope), frames }
    : undefined;
}

/** `options` are those that the comparison was made with. */
export function comparePage(comparison: Comparison, recordings: Sides<Recording>, options: FoldOptions): Section[] {
  const { aggregate } = comparison;
  const ranked = comparison.scopes.toSorted((a, b) => (lostNsOf(b) ?? 0) - (lostNsOf(a) ?? 0));
  const [pairs, threadNames] = [pairScopes(recordings), mapSides(recordings, threadNamesOf)];
  const detailed = ranked.slice(0, DETAILED_SCOPES).map((scope) => ({
    scope,
    pair: pairs.filter((pair) => pair.new.name === scope.name && pair.new.device === scope.device)[0],
  }));

  const explorer = new Explorer();
  explorer.addScopes(
    [recordings.base, recordings.new],
    detailed.filter(({ scope }) => hasTimes(scope)),
    ({ scope, pair }) => ({
      name: scopeTitle(scope),
      scopes: [pair.base, pair.new],
      values: scope.frames * sumBy(SIDES, (side) => Object.keys(scope.metrics).length + scope.runs[side] + 2),
    }),
    ({ scope, pair }, [base, next]) =>
      toTrack(pairFrames({ base, new: next }, threadNames, options), pair, scope, aggregate),
  );

  const changed = ranked.filter(({ verdict }) => verdict !== 'same').sort(byVerdict);
  const leading = (changed.length > 0 ? changed : ranked).slice(0, LEADING_SCOPES);
  const verdicts = {
    ranked: leading.map((scope) => pointOf(summaryOf(scope, aggregate), `${scopeTitle(scope)}: `)),
    links: leading.map(worstFramesOf),
  };
  const untold = changed.length - leading.length;
  const notes = untold > 0 ? [`The table of scopes below has ${untold} more that did not come out the same.`] : [];
  const threads = threadNames.new.map((name) => ({ label: name, title: name, run: 0 }));
  const remarks = [{ notes: gateLines(comparison, LEADING_SCOPES) }, ...remarksOnAll(comparison)];
  const surroundings = { threads, holdups: [] };
  const worstFrames = leading
    .slice(0, 1)
    .flatMap((scope) => [
      { pageOnly: markup`<h3>The worst frames</h3>` },
      verdicts,
      { notes },
      worstFramesTable(scope, aggregate),
    ]);
  const opening = !isMeasured(comparison.whole.cpu)
    ? [explorer.section([verdicts, { notes }, ...remarks], surroundings)]
    : [
        { panels: [wholeVerdict(comparison), wholeTable(comparison), ...remarks] },
        functionsSection(comparison, recordings),
        explorer.section(worstFrames, surroundings),
        { title: 'The whole run, run by run', panels: wholeRuns(comparison), isOpen: ranked.length === 0 },
      ];
  return [
    ...opening,
    ...overviewSections(ranked.length, () => overviewTable(ranked)),
    ...detailed.map(({ scope, pair }) => ({
      ...scopeSection(scope, aggregate, {
        flames: scopeFlames(recordings, pair),
        isToldAbove: leading.includes(scope),
      }),
      isOpen: ranked.length === 1,
    })),
  ];
}
