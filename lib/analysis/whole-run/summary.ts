// The run in a few figures: how long it took, how much it made, and what it used.
import { groupBy, mostOf, sumBy } from '../../base/collections.js';
import { labelsWithRole } from '../../protocol/meaning.js';
import { isExcerpt, type Recording } from '../../recording/model.js';
import { hasCalls, isRequests, isStream, type ScopeData, scopeTitle } from '../../recording/scope-data.js';
import type { CallExtents } from '../scopes/call-extents.js';
import type { ScopeReport } from '../scopes/scope-report.js';
import { CoveredTime } from '../stats/covered-time.js';
import type { GaugeReport } from './gauges.js';
import type { MediaTimes } from './media-times.js';
import { type Cores, meanCores, type Slice } from './slices.js';
import type { Work } from './work.js';

const RESIDENT = 'framescope:resident';
const MIB = 2 ** 20;

/** The figures of the mean run. What the recording does not hold is null. */
export interface Summary {
  elapsed: number | null;
  cpuNs: number | null;
  cores: Omit<Cores, 'used' | 'available' | 'allowed'> & {
    used: number | null;
    available: number | null;
    allowed: number | null;
  };
  /** Of the largest process. */
  peakBytes: number | null;
  /** The scope whose calls stand for the program's work, with what people call one of them. */
  scope?: string;
  noun?: string;
  /** Without those that failed. */
  frames?: number;
  perSecond?: number;
  /** Media time over real time. */
  speed?: number;
}

export interface RunFacts {
  recording: Recording;
  slices: Slice[];
  scopes: Map<ScopeData, { report: ScopeReport }>;
  extents: CallExtents;
  media: MediaTimes;
  gauges: GaugeReport[];
  work: Work[];
}

/** Whether a scope reads or writes a container: its calls are the packets of all streams, not the pictures of one. */
const isContainer = (scope: ScopeData): boolean =>
  isStream(scope) && labelsWithRole(scope.declared?.meaning, 'class').length === 0;

/** Prefers a server's requests, then the user's own frames, then any. Among those, the scope with most time wins. */
function mainScopeOf({ scopes }: RunFacts): ScopeData | undefined {
  const frames = [...scopes.keys()].filter((scope) => scope.kind === 'frames' && hasCalls(scope));
  const choices = [
    frames.filter(isRequests),
    frames.filter(({ declared }) => declared?.madeBy !== 'library'),
    frames.filter((scope) => !isContainer(scope)),
    frames,
  ];
  const totalOf = (scope: ScopeData): number => scopes.get(scope)?.report.metrics.elapsed?.total ?? 0;
  return mostOf(choices.find(({ length }) => length > 0) ?? [], totalOf, 0);
}

/** The length of each run. CSV has only its calls to go by. */
function lengthsOf({ recording, extents, scopes }: RunFacts): number[] {
  const stretches = [
    ...recording.lives,
    ...(recording.lives.length > 0 ? [] : [...scopes.keys()]).flatMap((scope) =>
      Array.from(extents.byRunOf(scope), ([run, [fromNs, untilNs]]) => ({ run, fromNs, untilNs })),
    ),
  ];
  return Array.from(
    groupBy(stretches, ({ run }) => run),
    ([run, own]) => {
      const fromNs = own.reduce((least, each) => Math.min(least, each.fromNs), Infinity);
      const untilNs = own.reduce((most, each) => Math.max(most, each.untilNs), fromNs);
      const gaps = recording.gaps
        .filter((gap) => gap.run === run)
        .map((gap) => [Math.max(fromNs, gap.sinceNs), Math.min(untilNs, gap.untilNs)]);
      // The gaps of several processes may be the same stretch.
      const unheld = gaps.reduce(
        (covered, [from, until]) => (until > from && covered.add(from, until), covered),
        new CoveredTime(),
      );
      return recording.usage.get(run)?.elapsedNs ?? untilNs - fromNs - unheld.ns;
    },
  );
}

function peakOf({ recording, gauges }: RunFacts): number | null {
  const counted = [...recording.usage.values()].flatMap(({ peakBytes }) => peakBytes ?? []);
  const seen = gauges.find(({ name }) => name === RESIDENT)?.stats?.max;
  if (counted.length > 0) return Math.max(...counted);
  return seen === undefined ? null : Math.round(MIB * seen);
}

function speedOf({ recording, media }: RunFacts, scope: ScopeData | undefined, allNs: number): number | undefined {
  const mediaMs = scope && media.msOf(scope);
  if (mediaMs) return (1e6 * mediaMs) / allNs;
  const told = recording.children.filter(({ speed }) => speed !== undefined);
  return told.length > 0 ? sumBy(told, ({ speed = 0, elapsedNs }) => speed * elapsedNs) / allNs : undefined;
}

/** `elapsedNs` is that of all runs together, and infinite where it is unknown. */
export function summarize(facts: RunFacts): { summary: Summary; elapsedNs: number; mainScope: ScopeData | undefined } {
  const { recording, slices, scopes, work } = facts;
  const [lengths, scope] = [lengthsOf(facts), mainScopeOf(facts)];
  const allNs = sumBy(lengths, (ns) => ns);
  const elapsed = allNs > 0 ? Math.round(allNs / lengths.length) : null;
  const cpuNs = work.length > 0 ? sumBy(work, (each) => each.cpuNs) : null;
  const allowed = recording.processes.at(0)?.cores ?? null;
  const cores = slices.length > 0 ? meanCores(slices) : { used: null, available: allowed, allowed };
  const { calls = 0, failed = 0, runs = 1 } = (scope && scopes.get(scope)?.report) ?? {};
  const summary = {
    elapsed,
    cpuNs,
    // In an excerpt, the threads' totals leave out the looks at its edges.
    cores: {
      ...cores,
      used: cpuNs === null || elapsed === null || isExcerpt(recording) ? cores.used : cpuNs / elapsed,
    },
    peakBytes: peakOf(facts),
    scope: scope && scopeTitle(scope),
    noun: scope?.declared?.meaning?.noun,
    frames: scope && Math.round((calls - failed) / runs),
    perSecond: scope && elapsed !== null ? (1e9 * (calls - failed)) / runs / elapsed : undefined,
    speed: elapsed === null ? undefined : speedOf(facts, scope, allNs),
  };
  return { summary, elapsedNs: allNs || Infinity, mainScope: scope };
}
