// One reader's place in the live capture.
import { Figure } from '../../protocol/live.js';
import type { Addon, NativeMetric } from '../addon/types.js';
import { describe, type Description } from './descriptions.js';
import type { Metric } from './metric.js';
import { countOf } from './values.js';

interface Known {
  native: NativeMetric;
  description: Description;
  version: number;
  /** The index of the metric that it is a part of. */
  whole: number | undefined;
}

/** What a reader remembers of one capture. */
export class Memory {
  readonly known: (Known | undefined)[] = [];
  readonly indexByUid = new Map<number, number>();
  /** By index: how many samples have been taken or missed. */
  readonly seen: (number | undefined)[] = [];

  constructor(readonly capture: number) {}
}

/** The capture's metrics at one moment. They cost nothing until they are asked for, in the order of their indexes. */
export class Look {
  readonly length: number;

  constructor(
    readonly native: Addon,
    readonly memory: Memory,
    readonly figures: Float64Array,
    readonly nowNs: number,
  ) {
    this.length = figures.length / Figure.count;
  }

  #knownAt(index: number): Known | undefined {
    const { known, indexByUid, capture } = this.memory;
    const version = this.figures[index * Figure.count + Figure.version];
    if (known[index]?.version === version) return known[index];
    const native = this.native.describeMetric(capture, index);
    if (!native) return undefined;
    indexByUid.set(native.uid, index);
    const whole = indexByUid.get(native.wholeUid);
    const description = describe(native, whole === undefined ? undefined : known[whole]?.native);
    return (known[index] = { native, description, version, whole });
  }

  /** Without values. Undefined if it has had no sample, or another thread has just stopped the capture. */
  metricAt(index: number): Metric | undefined {
    const { figures } = this;
    const [at, known] = [index * Figure.count, this.#knownAt(index)];
    const [samples, finite, total] = [
      figures[at + Figure.samples],
      figures[at + Figure.finite],
      figures[at + Figure.total],
    ];
    const count = samples + figures[at + Figure.unsampled];
    if (!known || count === 0) return undefined;
    const { uid, parentUid, name, kind, units, info, groupName, device, unavailable } = known.description;
    const [hasAny, correction] = [finite > 0, figures[at + Figure.correction]];
    const metric: Metric = {
      uid,
      parentUid,
      name,
      kind,
      units,
      info,
      groupName,
      average: hasAny ? total / finite : null,
      minimum: hasAny ? figures[at + Figure.minimum] : null,
      maximum: hasAny ? figures[at + Figure.maximum] : null,
      p50: hasAny ? figures[at + Figure.p50] : null,
      p95: hasAny ? figures[at + Figure.p95] : null,
      p99: hasAny ? figures[at + Figure.p99] : null,
      total: hasAny && !Number.isNaN(correction) ? total + correction : null,
      count,
      estimates: Math.max(figures[at + Figure.estimates], kind === 'event' && info !== '' ? samples : 0),
      missed: 0,
      values: [],
    };
    if (device !== undefined) metric.device = device;
    if (unavailable) metric.unavailable = { ...unavailable };
    if (kind === 'share') {
      metric.total = figures[at + Figure.timeNs];
      metric.average = metric.total / figures[(known.whole ?? NaN) * Figure.count + Figure.total];
    }
    return metric;
  }

  labelNamesAt(index: number): readonly string[] | undefined {
    return this.#knownAt(index)?.description.labels;
  }

  /** The samples that the reader has not seen, or only the latest so many. It sets `missed`, and fills `labels`. */
  takeSamples(index: number, metric: Metric, most = Infinity, labels?: string[]): ArrayBuffer | undefined {
    const { seen, capture } = this.memory;
    const end = this.figures[index * Figure.count + Figure.samples];
    const from = Math.max(seen[index] ?? 0, end - most);
    if (from >= end) return undefined;
    seen[index] = end;
    const samples = this.native.copySamples(capture, index, from, end, labels);
    metric.missed = end - from - countOf(samples);
    return samples;
  }
}
