import { invalid, shown } from '../../base/checks.js';
import { after, every, nowMs } from '../addon/clock.js';
import { addon } from '../addon/load.js';
import { flushRuntime } from '../instrument/runtime-watch.js';
import { Look, Memory } from './look.js';
import type { Metric, Reading, ReadOptions } from './metric.js';
import { ValueLists } from './values.js';

/** A cursor on the live capture. It sees all threads, and is independent of other readers. */
export class Reader {
  #memory = new Memory(0);

  /** `look` and `timers` are for `framescope/otel`, which is a separate bundle and cannot reach the addon. @internal */
  look(): Look | undefined {
    flushRuntime();
    const live = addon?.readLive();
    if (!addon || !live) return undefined;
    if (live.capture !== this.#memory.capture) this.#memory = new Memory(live.capture);
    return new Look(addon, this.#memory, live.figures, live.nowNs);
  }

  /** @internal */
  get timers(): { after: typeof after; every: typeof every; nowMs: typeof nowMs } {
    return { after, every, nowMs };
  }

  /** Every metric that has had a sample, with the samples that this reader has not seen yet. */
  read(options?: ReadOptions): Reading {
    // `read` may be passed as a callback and get any argument, so unknown options are not refused.
    const values: unknown = Array.isArray(options) ? true : (options?.values ?? true);
    if (typeof values !== 'boolean') throw invalid(`values must be true or false, not ${shown(values)}.`);
    const look = this.look();
    if (!look) return { collectionTimeNs: null, metrics: [] };
    const [metrics, lists] = [[] as Metric[], new ValueLists()];
    for (let index = 0; index < look.length; index++) {
      const metric = look.metricAt(index);
      if (!metric) continue;
      const names = look.labelNamesAt(index);
      const labels = names && { names, texts: [] };
      const samples = values ? look.takeSamples(index, metric, Infinity, labels?.texts) : undefined;
      if (samples) lists.attach(metric, samples, labels);
      metrics.push(metric);
    }
    return { collectionTimeNs: look.nowNs, metrics };
  }

  /** The same as JSON, in which a value that is not finite is `null`. */
  readJson(options?: ReadOptions): string {
    return JSON.stringify(this.read(options));
  }
}

/** A reader of the capture that `startCapture` began, on any thread. */
export function createReader(): Reader {
  return new Reader();
}
