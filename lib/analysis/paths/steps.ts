// A call's steps, as the report names them, and which of them made it slow.
import { getOrAdd, sumBy } from '../../base/collections.js';
import type { Cause } from '../../protocol/causes.js';
import type { Labels } from '../../protocol/labels.js';
import { allOf, largestCause, partOf, type Parts, sumParts } from '../../protocol/parts.js';
import type { Step } from '../../recording/critical-path.js';

export interface StepReport {
  /** A nested call's scope, a job's library, a request's method and host, a child's program, or else its kind in words. */
  name: string;
  /** `loop` is time in which the thread ran only other code, and `wait` a wait of which nothing more is known. */
  kind: Step['kind'];
  labels: Labels;
  elapsed: number;
  /** The cause that took most of its time. */
  cause: Cause;
  /** The steps of a nested span, or of the worker that did a task. */
  steps?: StepReport[];
}

const UNNAMED: Record<Step['kind'], string> = {
  code: 'own code',
  loop: 'event loop',
  call: 'call',
  job: 'job',
  task: 'worker',
  start: 'worker start',
  timer: 'timer',
  request: 'request',
  child: 'child process',
  socket: 'socket',
  wait: 'wait',
};

export const nameOfStep = ({ kind, name }: Pick<Step, 'kind' | 'name'>): string => name || UNNAMED[kind];

/** Longest first. */
export function reportSteps(steps: Step[]): StepReport[] {
  return steps
    .toSorted((a, b) => b.elapsed - a.elapsed)
    .map((step) => ({
      name: nameOfStep(step),
      kind: step.kind,
      labels: step.labels,
      elapsed: step.elapsed,
      cause: largestCause(step.parts),
      steps: step.steps.length > 0 ? reportSteps(step.steps) : undefined,
    }));
}

/** A step, with the time that is its own and not that of a step inside it. */
export interface PlacedStep {
  step: Step;
  /** The calls and tasks that it lies in, from the outside in. */
  within: Step[];
  /** A key that is the same for the matching step of another call. */
  route: string;
  own: Parts;
}

export function placeSteps(steps: Step[], within: Step[] = []): PlacedStep[] {
  return steps.flatMap((step) => {
    const inside = sumParts(step.steps.map(({ parts }) => parts));
    const route = JSON.stringify([...within, step].map(({ kind, name }) => [kind, name]));
    const own = step.parts.map((ns, cause) => Math.max(0, ns - inside[cause]));
    return [{ step, within, route, own }, ...placeSteps(step.steps, [...within, step])];
  });
}

/** The time of each step in a scope's ordinary call. */
export class UsualSteps {
  readonly #totals = new Map<string, Parts>();

  constructor(readonly calls: Step[][]) {
    for (const { route, own } of calls.flatMap((steps) => placeSteps(steps)))
      this.#totals.set(route, sumParts([this.#totals.get(route) ?? allOf('cpu', 0), own]));
  }

  /** The sampled calls' steps on the route that has most of a cause. */
  withMostOf(cause: Cause): Step[] {
    const most = [...this.#totals].sort(([, a], [, b]) => partOf(b, cause) - partOf(a, cause)).at(0);
    return this.calls
      .flatMap((steps) => placeSteps(steps))
      .flatMap(({ route, step }) => (route === most?.[0] ? step : []));
  }

  /** The step with the most time of a cause beyond the usual. A call's steps on the same route count together. */
  culpritIn(steps: Step[], cause: Cause): PlacedStep | undefined {
    const alike = new Map<string, PlacedStep[]>();
    for (const placed of placeSteps(steps))
      if (partOf(placed.own, cause) > 0) getOrAdd(alike, placed.route, () => []).push(placed);
    const excessOf = ([route, all]: [string, PlacedStep[]]): number =>
      sumBy(all, ({ own }) => partOf(own, cause)) -
      partOf(this.#totals.get(route) ?? allOf('cpu', 0), cause) / (this.calls.length || 1);
    const most = [...alike].sort((a, b) => excessOf(b) - excessOf(a)).at(0);
    return most?.[1].reduce((a, b) => (partOf(b.own, cause) > partOf(a.own, cause) ? b : a));
  }
}
