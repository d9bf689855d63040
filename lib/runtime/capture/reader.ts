import { causeColumn, CAUSES, unseenCauses } from '../../protocol/causes.js';
import { isTime } from '../../protocol/generic-events.js';
import { STAGE_STATES } from '../../protocol/stage-states.js';
import { type Cancel, every } from '../addon/clock.js';
import { addon } from '../addon/load.js';
import type { EventStatus, NativeMetric } from '../addon/types.js';
import { type Declaration, fullNameOf } from '../instrument/declaration.js';
import { flushRuntime } from '../instrument/runtime-watch.js';

export interface MetricValue {
  /** Since the capture began. Null for work on a device that has had no `sync` yet. */
  timestampNs: number | null;
  value: number;
  /** The scope that enclosed this very call. */
  parentUid: number | null;
  /** The thread's id, or a negative number for each device. */
  executionId: number;
}

export interface Metric {
  uid: number;
  parentUid: number | null;
  name: string;
  kind: 'range' | 'frames' | 'stage' | 'gauge' | 'pauses' | 'stalls' | 'event' | 'field' | 'share' | 'cause';
  /** The device that the work ran on. */
  device?: string;
  units: string;
  info: string;
  groupName: string;
  /** These cover the whole capture, and leave out values that are not finite. */
  average: number | null;
  minimum: number | null;
  maximum: number | null;
  /** The sum, without synchronous calls inside their own scope, and with an estimate for those left out. For a stage's share, its nanoseconds. */
  total: number | null;
  /** Calls or samples in the whole capture, with those that were thinned out or dropped. */
  count: number;
  /** How many of the calls in `total` are estimates. */
  estimates: number;
  /** Of a scope's events and causes, those that cannot be measured, each with its reason. */
  unavailable?: Record<string, string>;
  /** Samples that were overwritten before this reader came. */
  missed: number;
  values: MetricValue[];
}

export interface Reading {
  /** Since the capture began. Null while there is none. */
  collectionTimeNs: number | null;
  metrics: Metric[];
}

function valuesOf(numbers: Float64Array): MetricValue[] {
  const values: MetricValue[] = [];
  for (let at = 0; at < numbers.length; at += 4) {
    values.push({
      timestampNs: Number.isNaN(numbers[at]) ? null : numbers[at],
      value: numbers[at + 1],
      parentUid: numbers[at + 2] || null,
      executionId: numbers[at + 3],
    });
  }
  return values;
}

function eventsOf(metric: NativeMetric | undefined): EventStatus[] {
  return metric?.events ? (JSON.parse(metric.events) as EventStatus[]) : [];
}

function describe(
  metric: NativeMetric,
  whole: NativeMetric | undefined,
): Pick<Metric, 'parentUid' | 'name' | 'kind' | 'units' | 'info' | 'groupName'> & Partial<Metric> {
  const declaration = JSON.parse(metric.declaration) as Declaration;
  const { part, partName } = metric;
  const shared = { groupName: declaration.group ?? declaration.domain, parentUid: metric.wholeUid };
  if (part === 'field')
    return { ...shared, kind: part, name: declaration.fields?.[Number(partName)] ?? '', units: '', info: '' };
  if (part === 'cause') {
    const name = causeColumn(CAUSES[Number(partName)]);
    return { ...shared, kind: part, name, units: 'ns', info: 'A part of the time of the calls that have it' };
  }
  if (part === 'share') {
    const average = metric.timeNs / (whole?.total ?? NaN);
    return {
      ...shared,
      kind: part,
      name: STAGE_STATES[Number(partName)],
      units: '1',
      info: "A share of the stage's active time",
      average,
      total: metric.timeNs,
    };
  }
  if (part === 'event') {
    const approximate = eventsOf(whole).find(({ name }) => name === partName)?.approximate;
    return {
      ...shared,
      kind: part,
      name: partName,
      units: isTime(partName) ? 'ns' : 'count',
      info: approximate ?? '',
      ...(approximate && { estimates: Math.max(metric.samples, metric.estimates) }),
    };
  }
  const unavailable = eventsOf(metric).flatMap(({ name, source, reason = '' }) =>
    source === 'none' ? [[name, reason] as const] : [],
  );
  if (metric.sight)
    for (const [cause, reason] of unseenCauses(JSON.parse(metric.sight) as string[], true))
      unavailable.push([causeColumn(cause), reason]);
  return {
    ...shared,
    parentUid: declaration.parentId ?? null,
    name: fullNameOf(declaration),
    kind: declaration.kind as Metric['kind'],
    units: declaration.kind === 'gauge' ? (declaration.units ?? '') : 'ns',
    info: declaration.info ?? '',
    ...(metric.device && { device: (JSON.parse(metric.device) as Declaration).name }),
    ...(unavailable.length > 0 && { unavailable: Object.fromEntries(unavailable) }),
  };
}

/** A cursor on the live capture. It sees all threads, and is independent of other readers. */
export class Reader {
  #capture = 0;
  // How many samples each metric had at the last read, in the addon's order.
  #seen = new Float64Array();

  /** Every metric that has had a sample, with the samples that this reader has not seen yet. */
  read(): Reading {
    flushRuntime();
    const live = addon?.readLive(this.#capture, this.#seen);
    if (!live) return { collectionTimeNs: null, metrics: [] };
    const seen = live.capture === this.#capture ? this.#seen : [];
    this.#capture = live.capture;
    this.#seen = Float64Array.from(live.metrics, ({ samples }) => samples);
    const byUid = new Map(live.metrics.map((metric) => [metric.uid, metric]));
    const metrics = live.metrics.flatMap((metric, index): Metric[] => {
      const { uid, samples, finite, total, estimates } = metric;
      if (samples + metric.unsampled === 0) return [];
      const known = (value: number): number | null => (finite > 0 ? value : null);
      const values = valuesOf(metric.values);
      const totals = {
        average: known(total / finite),
        minimum: known(metric.minimum),
        maximum: known(metric.maximum),
        total: Number.isNaN(metric.correction) ? null : known(total + metric.correction),
        count: samples + metric.unsampled,
        estimates,
      };
      return [
        {
          uid,
          ...totals,
          ...describe(metric, byUid.get(metric.wholeUid)),
          missed: samples - (seen.at(index) ?? 0) - values.length,
          values,
        },
      ];
    });
    return { collectionTimeNs: live.nowNs, metrics };
  }

  /**
   * For `framescope/otel`, which is a bundle of its own and so cannot reach the addon's timers.
   * @internal
   */
  every(ms: number, callback: () => void): Cancel {
    return every(ms, callback);
  }

  /** The same as JSON, in which a value that is not finite is `null`. */
  readJson(): string {
    return JSON.stringify(this.read());
  }
}

/** A reader of the capture that `startCapture` began, on any thread. */
export function createReader(): Reader {
  return new Reader();
}
