// Which of a report's calls and trips its page draws: all of them while there is room, and otherwise an outline.
import { threadNamesOf } from '../../analysis/compare/match.js';
import type { Finding } from '../../analysis/findings/finding.js';
import type { JourneyReport } from '../../analysis/paths/journeys/journey.js';
import { slowAboveNs } from '../../analysis/paths/yardsticks.js';
import type { Report } from '../../analysis/results/report-shape.js';
import { inBuckets } from '../../analysis/scopes/buckets.js';
import { type ScopeData, scopeTitle } from '../../recording/scope-data.js';
import { firstPassTest, joinedRuns } from '../../analysis/scopes/passes.js';
import type { ScopeReport } from '../../analysis/scopes/scope-report.js';
import type { Samples } from '../../analysis/stacks/samples.js';
import { sumBy } from '../../base/collections.js';
import type { Stats } from '../../base/stats.js';
import type { Recording } from '../../recording/model.js';
import type { CallTable } from '../../recording/tables.js';
import { journeyTitle } from '../journey-document.js';
import type { FrameKey, Link, Track } from './data.js';
import { journeyTrack } from './journey-track.js';
import { Outline, type OutlinePlan, shareRoom } from './outline.js';
import { ScopeTracks, slowNsOf, withLaterPasses } from './scope-tracks.js';
import type { PageThreads } from './surroundings.js';

// A value packs into one to three bytes, so the page stays small enough to send to someone.
const MOST_VALUES = 1_500_000;
// Besides metrics and labels, a call has about this many columns: its id, thread and start, and a few causes.
const OTHER_COLUMNS = 6;
const COLUMNS_OF_STEP = 5;

export interface DetailedScope {
  scope: ScopeReport;
  data: ScopeData;
}

/**
 * The link to the chart with a finding's frames. Calls that never ended are in no chart, and frames that never left a
 * journey are only in its first step's chart.
 */
export function linkOf(
  { code, scope, calls }: Finding,
  { journeys }: Report,
): Extract<Link, { to: 'calls' }> | undefined {
  if (scope === null || calls.length === 0 || code === 'never-ended') return undefined;
  const journey = journeys.find(({ name }) => name === scope);
  const track = !journey ? scope : code === 'incomplete' ? journey.steps[0].name : journeyTitle(journey);
  return { to: 'calls', track, calls: calls.map(({ run, frame, start, elapsed }) => [run, frame, start, elapsed]) };
}

/** The ids that findings lead to in a track. */
function foundIn(report: Report, track: string): FrameKey[] {
  return report.findings.flatMap((finding) => (linkOf(finding, report)?.track === track ? finding.frames : []));
}

const idsOf = (calls: { frame: FrameKey }[]): FrameKey[] => calls.map(({ frame }) => frame);
const hasPasses = ({ executions }: ScopeData): boolean => !executions.every(firstPassTest(executions));
const firstPassCalls = ({ executions }: ScopeData): number =>
  sumBy(executions.filter(firstPassTest(executions)), ({ calls }) => calls);

/** The stretch around each listed slow call that its lanes show when it is picked. Longest first. */
function aroundSlowest(scopes: DetailedScope[]): OutlinePlan['around'] {
  return scopes
    .flatMap(({ scope }) => scope.slowest)
    .flatMap(({ run, start, elapsed }) =>
      start === null ? [] : { run, start: start - elapsed / 2, elapsed: 2 * elapsed },
    )
    .sort((a, b) => b.elapsed - a.elapsed);
}

/** The calls of each run's first pass, a table at a time. */
function* callsOf(recording: Recording, scopes: ScopeData[]): Generator<[ScopeData, CallTable]> {
  for (const { calls } of recording.read(scopes.filter((scope) => !hasPasses(scope)))) yield* calls;
  for (const { item, tables } of inBuckets([recording], scopes.filter(hasPasses), (scope) => [scope]))
    for (const run of joinedRuns(tables[0], threadNamesOf(recording))) yield [item, withLaterPasses(run)];
}

export class ReportTracks {
  readonly #scopes: DetailedScope[];
  readonly #journeys: JourneyReport[];
  readonly #rooms: Map<DetailedScope | JourneyReport, number>;
  readonly #ofScopes: ScopeTracks;

  constructor(
    readonly report: Report,
    detailed: DetailedScope[],
    readonly samples: Samples,
    readonly threads: PageThreads,
  ) {
    this.#scopes = detailed.filter(({ scope }) => scope.metrics.elapsed);
    this.#journeys = report.journeys.filter(({ latency }) => latency);
    this.#ofScopes = new ScopeTracks(samples, threads, this.#scopes.length);
    this.#rooms = shareRoom(
      [...this.#scopes, ...this.#journeys],
      (item) =>
        'steps' in item
          ? { rows: item.frames, columns: item.steps.length * COLUMNS_OF_STEP }
          : {
              rows: firstPassCalls(item.data),
              columns: OTHER_COLUMNS + Object.values(item.scope.metrics).filter(Boolean).length + item.data.labels.size,
            },
      MOST_VALUES,
    );
  }

  /** The ids that a scope's findings and its table lead to, and those that have a flame graph. */
  #namedIn({ scope, data }: DetailedScope): FrameKey[] {
    return [...foundIn(this.report, scopeTitle(scope)), ...idsOf([...scope.slowest, ...this.#ofScopes.sampled(data)])];
  }

  #journeyTrack(journey: JourneyReport): Track {
    const { recording } = this.samples;
    const steps = journey.steps.flatMap(
      ({ name }) => recording.scopes.find((scope) => scope.name === name && scope.device === undefined) ?? [],
    );
    const named = [
      ...foundIn(this.report, journeyTitle(journey)),
      ...idsOf(journey.slowest),
      ...this.#scopes.flatMap((each) => (steps.includes(each.data) ? this.#namedIn(each) : [])),
    ];
    const plan = {
      calls: journey.frames,
      room: this.#rooms.get(journey) ?? 0,
      times: journey.latency as Stats,
      slowNs: journey.late?.budgetNs ?? slowAboveNs(journey.latency),
      listedNs: journey.slowest.at(-1)?.latency ?? Infinity,
      frames: new Set(named.map(Number)),
      around: [],
    };
    return journeyTrack(recording, this.threads, steps, journey, new Outline(plan));
  }

  #planOf(detailed: DetailedScope, journeys: Track[], around: OutlinePlan['around']): OutlinePlan {
    const { scope, data } = detailed;
    // A picked trip shows the calls of its steps, so the outline must keep them.
    const ofTrips = journeys.flatMap(({ steps, frame }) =>
      steps?.some(({ name }) => name === scope.name) ? [...frame] : [],
    );
    // A call may be slow for its kind without being slow for the scope as a whole.
    const ofKinds = scope.late ? [] : scope.groups.map(({ elapsed }) => slowAboveNs(elapsed));
    return {
      calls: firstPassCalls(data),
      room: this.#rooms.get(detailed) ?? 0,
      times: scope.metrics.elapsed as Stats,
      slowNs: Math.min(slowNsOf(scope), ...ofKinds),
      listedNs: scope.slowest.at(-1)?.elapsed ?? Infinity,
      frames: new Set([...this.#namedIn(detailed), ...ofTrips].map(Number)),
      around,
    };
  }

  /** The scopes' tracks come first, then the journeys'. */
  *all(): Generator<Track> {
    const journeys = this.#journeys.map((journey) => this.#journeyTrack(journey));
    const around = aroundSlowest(this.#scopes);
    const outlines = new Map(
      this.#scopes.map((each) => [each.data, new Outline(this.#planOf(each, journeys, around))]),
    );
    for (const [scope, table] of callsOf(this.samples.recording, [...outlines.keys()])) outlines.get(scope)?.add(table);
    for (const { scope, data } of this.#scopes) {
      const { tables, outline } = (outlines.get(data) as Outline).finish();
      yield { ...this.#ofScopes.of(data, scope, tables), outline };
    }
    yield* journeys;
  }
}
