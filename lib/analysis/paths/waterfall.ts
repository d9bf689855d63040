// All that one call ran and waited for, in order of time, with what lay on its critical path.
import { sumBy } from '../../base/collections.js';
import type { Cause } from '../../protocol/causes.js';
import { type Labels, labelWords } from '../../protocol/labels.js';
import { largestCause } from '../../protocol/parts.js';
import { type CriticalPath, criticalPath } from '../../recording/critical-path.js';
import { type Link, linksOf } from '../../recording/links.js';
import type { CallTable } from '../../recording/tables.js';
import { pathAt } from './call.js';
import { nameOfStep, placeSteps, reportSteps, type StepReport } from './steps.js';

const MOST_STEPS = 24;
// A step off the critical path, or a wait for the event loop, is shown only if it took this share of the call.
const LEAST_SHARE = 0.01;

/** `start` counts from the start of the call. The piece of a nested call may have no cause. */
export type Piece = [start: number, elapsed: number, cause?: Cause];

export interface WaterfallStep extends Pick<Link, 'call' | 'behind' | 'behindName'> {
  name: string;
  /** How many calls or tasks the step is nested in. */
  depth: number;
  isCritical: boolean;
  pieces: Piece[];
}

export interface Waterfall {
  steps: WaterfallStep[];
  /** Only each step's total is known, so all its pieces start at 0. */
  isTotals?: boolean;
  /** How many short steps are left out. */
  omitted: number;
}

const timeOfStep = ({ pieces }: WaterfallStep): number => sumBy(pieces, ([, elapsed]) => elapsed);

const titleOf = (name: string, labels: Labels): string => `${name} ${labelWords(labels)}`.trim();
// `criticalPath` copies some links, so links are compared by this key and not by identity.
const keyOf = ({ kind, start, name }: Link): string => `${kind} ${start} ${name}`;

function piecesOf({ kind, start, begun, ready, end, parts }: Link): Piece[] {
  const cause = parts.some(Boolean) ? largestCause(parts) : undefined;
  if (kind === 'code' || kind === 'call') return [[start, end - start, kind === 'code' ? (cause ?? 'cpu') : cause]];
  const pieces: Piece[] = [
    [start, begun - start, 'thread-pool'],
    [begun, ready - begun, 'awaited'],
    [ready, end - ready, cause ?? 'event-loop'],
  ];
  return pieces.filter(([, elapsed]) => elapsed > 0);
}

/** A task wraps all that its worker did in one call without a scope. Only the named calls inside that are shown. */
function linksInside({ kind, inner, isFolded }: Link): Link[] {
  if (isFolded) return [];
  return kind === 'task' ? inner.flatMap(linksInside).filter((link) => link.kind === 'call') : inner;
}

function stepsOf(all: Link[], path: CriticalPath): WaterfallStep[] {
  const passed = new Set(path.links.map(keyOf));
  const calls = new Set(placeSteps(path.steps).flatMap(({ step }) => step.call ?? []));
  const isOnPath = (link: Link): boolean => (link.call ? calls.has(link.call) : passed.has(keyOf(link)));
  function level(links: Link[], depth: number): WaterfallStep[] {
    const steps: WaterfallStep[] = [];
    // The call's own code is merged into one step, and so are similar waits in a row, such as a stream's jobs.
    const open = new Map<string, { step: WaterfallStep; endNs: number }>();
    for (const link of links.toSorted((a, b) => a.start - b.start)) {
      const [name, isCritical, pieces] = [titleOf(nameOfStep(link), link.labels), isOnPath(link), piecesOf(link)];
      const [key, { call, behind, behindName }] = [`${isCritical} ${link.kind} ${name}`, link];
      const [before, inside] = [open.get(key), level(linksInside(link), depth + 1)];
      const standsAlone = call !== undefined || inside.length > 0 || (behind ?? behindName) !== undefined;
      if (before && !standsAlone && before.endNs <= link.start) {
        before.step.pieces.push(...pieces);
        before.endNs = link.end;
      } else if (pieces.length > 0) {
        const step = { name, depth, isCritical, pieces, call, behind, behindName };
        if (!standsAlone) open.set(key, { step, endNs: link.end });
        steps.push(step, ...inside);
      }
    }
    return steps;
  }
  return level(all, 0);
}

/** Keeps the longest steps in their original order, and prefers those on the critical path. */
function shortened(steps: WaterfallStep[], leastNs = 0): Waterfall {
  const ranked = steps
    .filter((step) => step.isCritical || timeOfStep(step) >= leastNs)
    .sort((a, b) => Number(b.isCritical) - Number(a.isCritical) || timeOfStep(b) - timeOfStep(a));
  const kept = new Set(ranked.slice(0, MOST_STEPS));
  return { steps: steps.filter((step) => kept.has(step)), omitted: steps.length - kept.size };
}

export function waterfallOfTotals(totals: StepReport[]): Waterfall {
  const steps = totals.map(({ name, labels, elapsed, cause }): WaterfallStep => ({
    name: titleOf(name, labels),
    depth: 0,
    isCritical: true,
    pieces: [[0, elapsed, cause]],
  }));
  return { ...shortened(steps), isTotals: true };
}

/** Undefined unless the call is a span whose links were kept. */
export function waterfallAt(table: CallTable, row: number): Waterfall | undefined {
  const trail = table.trails?.[row];
  if (!trail) return undefined;
  if (trail.isFolded) return waterfallOfTotals(reportSteps(pathAt(table, row)?.steps ?? []));
  const links = linksOf(trail);
  const path = criticalPath(links, table.elapsed[row]);
  const steps = stepsOf(links, path);
  const heldNs = sumBy(path.steps, ({ kind, elapsed }) => (kind === 'loop' ? elapsed : 0));
  if (heldNs > LEAST_SHARE * table.elapsed[row]) {
    const pieces = path.held.map(({ start, elapsed }): Piece => [start, elapsed, 'event-loop']);
    steps.push({ name: nameOfStep({ kind: 'loop', name: '' }), depth: 0, isCritical: true, pieces });
  }
  return shortened(steps, LEAST_SHARE * table.elapsed[row]);
}
