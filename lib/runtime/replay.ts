import { checkChoice, checkFunction, checkInteger, checkOptions, invalid, shown } from '../base/checks.js';
import { getOrAdd } from '../base/collections.js';
import { type Stats, statsOf } from '../base/stats.js';
import type { EventChoice } from '../protocol/events.js';
import type { EventList, Threads } from './addon/types.js';
import { chosenEventList, scopeEventList } from './counters/event-list.js';
import { Counters, type Measurement } from './counters/open-counters.js';
import { Scope } from './instrument/scope.js';
import { isThenable } from './instrument/settle.js';

const DEFAULT_REPEAT = 10;
const MAX_REPEAT = 10_000_000;

export interface ReplayOptions<State> extends EventChoice {
  /** The frame to measure. */
  frame: number;
  /** How many frames before it are stepped through, unmeasured. All by default. */
  warmup?: number;
  /** 10 by default, and at least once for each group of counters. */
  repeat?: number;
  /** Makes fresh state, ready for this first frame. It is disposed of if it can be. */
  open: (firstFrame: number) => State | PromiseLike<State>;
  step: (state: State, frame: number) => unknown;
  /** In place of the scope's. */
  threads?: Threads;
}

export interface Replayed {
  frame: number;
  repeat: number;
  /** `elapsed`, and each event over the repetitions that counted it. */
  metrics: Record<string, Stats | null> & { elapsed: Stats };
  /** Why a metric is `null`. */
  unavailable: Record<string, string>;
  /** Why a metric is not exact. */
  estimates: Record<string, string>;
}

/** Splits the events into lists. Each has one hardware group, and every event that needs no group. */
function rotationOf(list: EventList): EventList[] {
  const trial = new Counters(list, 'self');
  trial.close();
  const groups = trial.events.map(({ group }) => group);
  return Array.from({ length: Math.max(0, ...groups.map((group = 0) => group)) + 1 }, (_, turn) => ({
    ...list,
    events: list.events.filter((_, index) => (groups[index] ?? turn) === turn),
  }));
}

async function dispose(state: unknown): Promise<void> {
  const owner = Object(state) as Partial<Record<symbol, () => unknown>>;
  await (owner[Symbol.asyncDispose] ?? owner[Symbol.dispose])?.call(owner);
}

/** Measures one frame again and again, each time from fresh state. It needs no capture. */
export async function replay<State>(scope: Scope<string> | Scope, options: ReplayOptions<State>): Promise<Replayed> {
  if (!(scope instanceof Scope)) throw invalid(`replay() needs a range or a frame scope, not ${shown(scope)}.`);
  checkOptions(options, ['frame', 'warmup', 'repeat', 'open', 'step', 'events', 'level', 'threads'], 'replay()');
  const { frame, warmup = frame, repeat = DEFAULT_REPEAT, open, step, threads = scope.declaration.threads } = options;
  checkInteger(frame, 0, Number.MAX_SAFE_INTEGER, 'frame');
  checkInteger(warmup, 0, frame, 'warmup');
  checkInteger(repeat, 1, MAX_REPEAT, 'repeat');
  checkFunction(open, 'open');
  checkFunction(step, 'step');
  if (threads !== undefined) checkChoice(threads, ['self', 'process'], 'threads');
  const list = chosenEventList(options) ?? scopeEventList(scope.declaration.events);
  const rotation = rotationOf(list);
  let isAsync = Object.prototype.toString.call(step) === '[object AsyncFunction]';

  /** Undefined if the step turned out to be asynchronous, and was counted as if it were not. */
  async function once(events: EventList): Promise<Measurement<unknown> | undefined> {
    const state = await open(frame - warmup);
    let counters: Counters | undefined;
    try {
      for (let index = frame - warmup; index < frame; index++) {
        const result = step(state, index);
        if (isThenable(result)) [isAsync] = [true, await result];
      }
      const opened = (counters = new Counters(events, threads ?? (isAsync ? 'process' : 'self')));
      const measure = (): Measurement<unknown> => opened.measure(() => step(state, frame));
      const measured = isAsync
        ? await (scope as Scope).runAsync(frame, measure)
        : scope.run(frame, () => ({ result: measure() })).result;
      if (!isThenable(measured)) return measured;
      isAsync = true;
      const settled = (await measured) as Measurement<unknown>;
      return threads === undefined ? undefined : settled;
    } finally {
      counters?.close();
      await dispose(state);
    }
  }

  const values = new Map<string, number[]>(
    ['elapsed', ...list.events.map(({ name }) => name)].map((name) => [name, []]),
  );
  const [reasons, estimates]: Record<string, string>[] = [{}, {}];
  let done = 0;
  while (done < Math.max(repeat, rotation.length)) {
    const measured = await once(rotation[done % rotation.length]);
    if (!measured) continue;
    for (const [name, value] of Object.entries({ ...measured.counts, elapsed: measured.elapsed }))
      getOrAdd(values, name, () => []).push(typeof value === 'number' ? value : NaN);
    Object.assign(reasons, measured.unavailable);
    Object.assign(estimates, measured.estimates);
    done++;
  }
  const metrics = Object.fromEntries(
    [...values].map(([name, all]) => [name, statsOf(Float64Array.from(all))]),
  ) as Replayed['metrics'];
  return {
    frame,
    repeat: done,
    metrics,
    unavailable: Object.fromEntries(Object.entries(reasons).filter(([name]) => !metrics[name])),
    estimates,
  };
}
