// Walks a span's links backwards from its end. At each moment it asks what the span could not have gone on without.
import { getOrAdd, sumBy } from '../base/collections.js';
import { between, type Stretch } from '../base/stretches.js';
import { type Cause, CAUSES } from '../protocol/causes.js';
import { allOf, partOf, type Parts, scaleParts, sumParts } from '../protocol/parts.js';
import type { Link } from './links.js';

/** A piece of a critical path. Kind `loop` is time in which only other code ran, and `start` is a worker's start-up. */
export interface Step extends Pick<Link, 'name' | 'labels' | 'tid' | 'call' | 'behind' | 'behindName'> {
  kind: Link['kind'] | 'loop' | 'start';
  elapsed: number;
  /** They add up to `elapsed`. */
  parts: Parts;
  /** Those of a nested span, or of the worker that did a task. */
  steps: Step[];
}

export interface CriticalPath {
  /** They add up to the span's time, and so do the steps. */
  parts: Parts;
  steps: Step[];
  /** When the span's code ran, and when the span could have gone on but its thread did something else. */
  running: Stretch[];
  held: Stretch[];
  /** Those that it passes through, from the first to the last. */
  links: Link[];
}

const covers = ({ start, end }: Link, timeNs: number): boolean => start < timeNs && timeNs <= end;

/** The runs of code that had the span's thread, by their starts. A nested span's first run lies inside its parent's. */
function runsIn(links: Link[]): Link[] {
  const all = (each: Link): Link[] =>
    each.kind === 'code' ? [each] : each.kind === 'call' && !each.isFolded ? each.inner.flatMap(all) : [];
  return links.flatMap(all).sort((a, b) => a.start - b.start || b.end - a.end);
}

/**
 * The runs of timers' callbacks. One that delays another wait is a chore: the span started it, but did not await it.
 */
function choresIn(links: Link[]): Link[] {
  return links.flatMap((link, index) =>
    link.kind === 'code' && links[index - 1]?.callsBack ? link : link.kind === 'call' ? choresIn(link.inner) : [],
  );
}

function toStep({ kind, name, labels, tid, call, behind, behindName }: Link, parts: Parts, steps: Step[] = []): Step {
  return { kind, name, labels, tid, call, behind, behindName, elapsed: sumBy(parts, (ns) => ns), parts, steps };
}

const loopStep = (elapsed: number): Step => ({
  kind: 'loop',
  name: '',
  labels: {},
  elapsed,
  parts: allOf('event-loop', elapsed),
  steps: [],
});

/** For the span that waits for a worker, what the worker ran, slept or queued is the awaited work. */
function seenFromAfar(step: Step): Step {
  const own = (['cpu', 'sleep', 'event-loop'] as const).map((cause) => CAUSES.indexOf(cause));
  const kept = step.parts.map((ns, cause) => (own.includes(cause) ? 0 : ns));
  const awaitedNs = sumBy(own, (cause) => step.parts[cause]);
  return { ...step, parts: sumParts([kept, allOf('awaited', awaitedNs)]), steps: step.steps.map(seenFromAfar) };
}

/** All own code is one step. So are the pieces of one wait, such as a request's headers and body, or a stream's jobs. */
function merged(pieces: Step[]): Step[] {
  const groups = new Map<unknown, Step[]>();
  let last: Step | undefined;
  for (const piece of pieces.filter(({ elapsed }) => elapsed > 0)) {
    const { kind, name, labels } = piece;
    const isBetween = kind === 'code' || kind === 'loop';
    const standsAlone = kind === 'call' || kind === 'task' || kind === 'start' || (kind === 'timer' && name === '');
    const goesOn = !standsAlone && last?.kind === kind && last.name === name && last.labels.path === labels.path;
    if (!isBetween && !goesOn) last = piece;
    getOrAdd(groups, isBetween ? kind : last, () => []).push(piece);
  }
  return [...groups.values()].map((alike) => ({
    ...alike.reduce((longest, each) => (each.elapsed > longest.elapsed ? each : longest)),
    elapsed: sumBy(alike, ({ elapsed }) => elapsed),
    parts: sumParts(alike.map(({ parts }) => parts)),
  }));
}

// No worker starts as quickly as this. One that was ready has only taken a moment to wake.
const LEAST_START_NS = 5e6;

const OF_OWN_CODE: Cause[] = ['cpu', 'gc', 'run-queue', 'sleep', 'unknown'];

/**
 * Makes steps where only totals were kept. Own code gets a share of the causes that code can have, and waits the rest.
 */
function totalsOf(totals: Link[], whole: Parts): Step[] {
  return totals.map((total) => {
    const isCode = total.kind === 'code';
    const shares = whole.map((ns, cause) =>
      total.kind === 'call' || OF_OWN_CODE.includes(CAUSES[cause]) === isCode ? ns : 0,
    );
    return toStep(total, scaleParts(shares, total.end - total.start, isCode ? 'cpu' : 'awaited'));
  });
}

/**
 * Gives a socket's wait to the request whose answer it brought. That request ends within the code that the socket woke.
 */
function withRequests(links: Link[]): Link[] {
  return links.map((link, index) => {
    const mayBeAnswer = link.kind === 'socket' || (link.kind === 'wait' && !link.behind);
    const next = mayBeAnswer ? links.findIndex(({ kind }, at) => at > index && kind === 'code') : -1;
    const request = links
      .slice(index + 1, Math.max(0, next))
      .findLast(({ kind, start }) => kind === 'request' && start < link.end);
    return request
      ? { ...request, ready: Math.max(request.begun, link.ready), end: link.end, parts: link.parts }
      : link;
  });
}

/** A walk along the links of one thread. */
class Walk {
  readonly held: Stretch[] = [];
  /** From the last to the first. */
  readonly passed: Link[] = [];

  readonly runs: Link[];
  readonly #chores: Set<Link>;
  /** The pieces in which code held up a wait. Each is a step of the span whose code it is, wherever that wait lay. */
  readonly #intruding = new Map<Step, Link>();

  constructor(links: Link[]) {
    this.runs = runsIn(links);
    this.#chores = new Set(choresIn(links));
  }

  steps(links: Link[], fromNs: number, untilNs: number): Step[] {
    return merged(this.#pieces(links, fromNs, untilNs));
  }

  /** The sum of those steps, which need not be merged for it. */
  parts(links: Link[], untilNs: number): Parts {
    const pieces = this.#pieces(links, 0, untilNs).filter(({ elapsed }) => elapsed > 0);
    return sumParts(pieces.map(({ parts }) => parts));
  }

  #pieces(stored: Link[], fromNs: number, untilNs: number): Step[] {
    const [links, pieces]: [Link[], Step[]] = [withRequests(stored), []];
    // The span's end may not match its last link's exactly, as after a wait, since they were taken on different clocks.
    let [timeNs, followsWait] = [untilNs, true];
    while (timeNs > fromNs) {
      const code = links.findLast((link) => link.kind === 'code' && covers(link, timeNs));
      const link = code ? this.#lastCallIn(code, links, timeNs) : this.#waitBefore(links, timeNs, followsWait);
      const endNs = Math.max(fromNs, Math.min(timeNs, link?.end ?? code?.start ?? fromNs));
      pieces.push(...(code ? [this.#ownCode(code, endNs, timeNs)] : this.#hold(endNs, timeNs, undefined)));
      [timeNs, followsWait] = [endNs, link !== undefined && link.kind !== 'call' && link.kind !== 'code'];
      if (!link || link.kind === 'code' || timeNs === fromNs) continue;
      const startNs = Math.max(fromNs, link.start);
      if (link.kind === 'call') pieces.push(...this.#nestedCall(link, startNs, timeNs, code));
      timeNs = link.kind === 'call' ? startNs : this.#wait(link, links, startNs, timeNs, pieces);
    }
    return pieces.reverse();
  }

  #lastCallIn(code: Link, links: Link[], timeNs: number): Link | undefined {
    return links.findLast(
      ({ kind, start, end }) => kind === 'call' && start < end && code.start < end && end <= timeNs,
    );
  }

  /**
   * Code goes on after whatever ended last. A wait that no code of this span began was begun by a nested span's code, or
   * goes on from another wait, whose end was taken on another clock.
   */
  #waitBefore(links: Link[], timeNs: number, followsWait: boolean): Link | undefined {
    const earlier = links.filter(({ start, end }) => start < timeNs && start < end && (followsWait || end <= timeNs));
    const launcher = earlier.find(
      (link) => link.kind === 'call' && covers(link, timeNs) && runsIn([link]).some((run) => covers(run, timeNs)),
    );
    const distanceOf = ({ end }: Link): number => Math.abs(end - timeNs);
    return launcher ?? earlier.toReversed().sort((a, b) => distanceOf(a) - distanceOf(b))[0];
  }

  #ownCode(code: Link, startNs: number, endNs: number): Step {
    if (this.passed.at(-1) !== code) this.passed.push(code);
    return toStep(code, scaleParts(code.parts, endNs - startNs, 'cpu'));
  }

  /** The steps of a nested call. The first is the call itself. */
  #nestedCall(link: Link, startNs: number, endNs: number, around: Link | undefined): Step[] {
    if (link.inner.length > 0 && !link.isFolded) {
      const [pieces, runs] = [this.#pieces(link.inner, startNs, endNs), runsIn([link])];
      const others = pieces.filter(
        (piece) => this.#intruding.has(piece) && !runs.includes(this.#intruding.get(piece) as Link),
      );
      const steps = merged(pieces.filter((piece) => !others.includes(piece)));
      return [toStep(link, sumParts(steps.map(({ parts }) => parts)), steps), ...others];
    }
    const parts = scaleParts(around && !link.parts.some(Boolean) ? around.parts : link.parts, endNs - startNs, 'cpu');
    return [toStep(link, parts, endNs - startNs === link.end - link.start ? totalsOf(link.inner, parts) : [])];
  }

  /**
   * The steps of a stretch in which the span could have gone on. The first is the loop's time, and any others are the
   * span's own code.
   */
  #hold(startNs: number, endNs: number, shares: Parts | undefined, ignored?: Link): Step[] {
    const own: Step[] = [];
    let [reachedNs, heldNs] = [startNs, 0];
    const holdUntil = (timeNs: number): void => {
      if (timeNs <= reachedNs) return;
      this.held.push(between(reachedNs, timeNs));
      heldNs += timeNs - reachedNs;
      reachedNs = timeNs;
    };
    for (const run of startNs < endNs ? this.runs : []) {
      if (run === ignored || this.#chores.has(run) || run.start >= endNs || run.end <= reachedNs || reachedNs === endNs)
        continue;
      holdUntil(run.start);
      own.push(toStep(run, scaleParts(run.parts, -reachedNs + (reachedNs = Math.min(run.end, endNs)), 'cpu')));
      this.#intruding.set(own[own.length - 1], run);
    }
    holdUntil(endNs);
    return [{ ...loopStep(heldNs), ...(shares && { parts: scaleParts(shares, heldNs, 'event-loop') }) }, ...own];
  }

  /** Returns the time from which the walk goes on. */
  #wait(link: Link, links: Link[], startNs: number, endNs: number, pieces: Step[]): number {
    // What was ready before the code that began it had ended was never waited for.
    const launcher = links.findLast((each) => each.kind === 'code' && covers(each, startNs) && each.end < endNs);
    // But a job often takes the CPU from that code, which then has only waited for it.
    const lostCpu =
      launcher && 2 * partOf(launcher.parts, 'run-queue') >= launcher.end - startNs ? launcher : undefined;
    const fromNs = launcher && !lostCpu && link.ready <= launcher.end ? launcher.end : startNs;
    const [begunNs, readyNs] = [link.begun, link.ready].map((ns) => Math.min(endNs, Math.max(fromNs, ns)));
    const [held, ...own] = this.#hold(readyNs, endNs, link.parts, lostCpu);
    const steps = link.kind === 'task' && readyNs > begunNs ? this.#inWorker(link, begunNs, readyNs) : [];
    const work = steps.length > 0 ? steps.map(({ parts }) => parts) : [allOf('awaited', readyNs - begunNs)];
    const startingNs = (link.startingNs ?? 0) >= LEAST_START_NS ? Math.min(link.startingNs ?? 0, begunNs - fromNs) : 0;
    const unheld = sumParts([allOf('thread-pool', begunNs - fromNs - startingNs), ...work]);
    const throttledNs = Math.min(link.throttledNs, readyNs - fromNs - startingNs);
    const unthrottled = scaleParts(unheld, readyNs - fromNs - startingNs - throttledNs, 'awaited');
    const inner = link.inner.at(0);
    const shown = inner?.isFolded && steps.length > 0 ? steps[0].steps : steps;
    pieces.push(...own, toStep(link, sumParts([unthrottled, allOf('throttled', throttledNs), held.parts]), shown));
    if (startingNs > 0) pieces.push({ ...toStep(link, allOf('thread-pool', startingNs)), kind: 'start' });
    this.passed.push(link);
    return fromNs;
  }

  /** A task holds one call without a scope, which is all that the worker did for it. */
  #inWorker({ inner }: Link, begunNs: number, readyNs: number): Step[] {
    const work = inner.at(0);
    if (!work) return [];
    const walk = new Walk(inner);
    const whole = seenFromAfar(walk.#nestedCall(work, begunNs, readyNs, undefined)[0]);
    return work.isFolded || whole.steps.length === 0 ? [whole] : whole.steps;
  }
}

/** The span's end was taken on another clock than that of its last run. */
function untilEnd(links: Link[], elapsed: number): Link[] {
  const last = links.at(-1);
  return last?.kind === 'code' && last.end < elapsed ? links.with(-1, { ...last, end: elapsed }) : links;
}

/** Only the `parts` of a span's critical path. */
export function criticalParts(links: Link[], elapsed: number): Parts {
  const own = untilEnd(links, elapsed);
  return new Walk(own).parts(own, elapsed);
}

/** `links` are a span's own, and `coarse` is the split that was made as it ran. That stands in if they are only totals. */
export function criticalPath(links: Link[], elapsed: number, coarse?: Parts): CriticalPath {
  if (coarse) return { parts: coarse, steps: totalsOf(links, coarse), running: [], held: [], links: [] };
  const own = untilEnd(links, elapsed);
  const walk = new Walk(own);
  const steps = walk.steps(own, 0, elapsed);
  return {
    parts: sumParts(steps.map(({ parts }) => parts)),
    steps,
    running: walk.runs.map(({ start, end }) => between(start, end)),
    held: walk.held.reverse(),
    links: walk.passed.reverse(),
  };
}
