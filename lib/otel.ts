// `framescope/otel`: publishes the live capture through the program's own OpenTelemetry meter.
import type { Attributes, BatchObservableResult, Meter } from '@opentelemetry/api';
import { checkInteger, checkOptions } from './base/checks.js';
import { getOrAdd } from './base/collections.js';
import { Slices, type Work } from './base/slices.js';
import { createReader, type Metric } from './index.js';
import { causeOfColumn } from './protocol/causes.js';
import { SampleLayout } from './protocol/live.js';

const NS_PER_SECOND = 1e9;
// From 10 µs to 10 s, in seconds.
const BUCKETS = [-5, -4, -3, -2, -1, 0]
  .flatMap((power) => [1, 2, 5].map((digit) => Number(`${digit}e${power}`)))
  .concat(10);

const TIMED: Metric['kind'][] = ['range', 'frames', 'pauses', 'stalls'];
// The work that is reported to `Slices` for one metric, and how many values are recorded between two yields.
const UNITS = { metric: 5, values: 32 };

export interface PublishOptions {
  /** How often samples are moved to the meter, so that `history` does not overflow. 1000 by default. */
  intervalMs?: number;
}

function scopeAttributes({ name, device }: Metric): Attributes {
  return device === undefined ? { scope: name } : { scope: name, device };
}

/** An event's total is published as an exact and an estimated part. Each increase goes to one of the two. */
function addGrowth(parts: Map<boolean, number>, total: number, isEstimated: boolean): void {
  const other = parts.get(!isEstimated);
  // A total that fell belongs to a new capture.
  if (other !== undefined && total < other + (parts.get(isEstimated) ?? 0)) parts.set(!isEstimated, 0);
  parts.set(isEstimated, total - (parts.get(!isEstimated) ?? 0));
}

/** Publishes scopes, stages and gauges while a capture runs. Call it on one thread. Dispose of the result to stop. */
export function publishMetrics(meter: Meter, options: PublishOptions = {}): Disposable {
  checkOptions(options, ['intervalMs'], 'publishMetrics()');
  const { intervalMs = 1000 } = options;
  checkInteger(intervalMs, 1, 2 ** 31 - 1, 'intervalMs');
  const duration = meter.createHistogram('framescope.scope.duration', {
    unit: 's',
    description: "A call's time",
    advice: { explicitBucketBoundaries: BUCKETS },
  });
  const missed = meter.createCounter('framescope.scope.missed', {
    description: 'Calls that the histogram lacks because history overflowed',
  });
  const observed = {
    calls: meter.createObservableCounter('framescope.scope.calls', { description: 'Calls that have ended' }),
    events: meter.createObservableCounter('framescope.scope.events', {
      description: "An event's total over a scope's calls",
    }),
    causes: meter.createObservableCounter('framescope.scope.cause.time', {
      unit: 's',
      description: "A cause's part of the time of a scope's calls",
    }),
    time: meter.createObservableCounter('framescope.stage.time', {
      unit: 's',
      description: "A stage's time in each state",
    }),
    share: meter.createObservableGauge('framescope.stage.share', {
      unit: '1',
      description: "Each state's share of a stage's time, over the whole capture",
    }),
    gauge: meter.createObservableGauge('framescope.gauge', { description: "A gauge's latest value" }),
  };
  const reader = createReader();
  const latest = new Map<number, number>();
  const eventTotals = new Map<number, Map<boolean, number>>();

  const slices = new Slices((callback) => reader.timers.after(1, callback, { keepsAlive: true }), reader.timers.nowMs);

  function* recordDurations(samples: DataView, attributes: Attributes): Generator<number> {
    for (let at = 0, count = 1; at < samples.byteLength; at += SampleLayout.bytes, count++) {
      duration.record(samples.getFloat64(at + SampleLayout.value, true) / NS_PER_SECOND, attributes);
      if (count % UNITS.values === 0) yield UNITS.values;
    }
  }

  /** Takes each call's time and each gauge's latest value. Other metrics need only their totals. */
  function* poll(visit?: (metric: Metric) => void): Work {
    const look = reader.look();
    for (let index = 0; look && index < look.length; index++) {
      yield UNITS.metric;
      const metric = look.metricAt(index);
      if (!metric) continue;
      const isTimed = TIMED.includes(metric.kind);
      const samples = (isTimed || metric.kind === 'gauge') && look.takeSamples(index, metric, isTimed ? Infinity : 1);
      if (samples && isTimed) yield* recordDurations(new DataView(samples), scopeAttributes(metric));
      else if (samples && samples.byteLength > 0)
        latest.set(metric.uid, new DataView(samples).getFloat64(SampleLayout.value, true));
      if (isTimed && metric.missed > 0) missed.add(metric.missed, scopeAttributes(metric));
      visit?.(metric);
    }
  }

  const observeOne = (result: BatchObservableResult, metric: Metric, parent: Metric | undefined): void => {
    const { kind, name, units, total, average } = metric;
    const level = latest.get(metric.uid) ?? NaN;
    if (kind === 'range' || kind === 'frames') result.observe(observed.calls, metric.count, scopeAttributes(metric));
    if (kind === 'gauge' && Number.isFinite(level)) result.observe(observed.gauge, level, { gauge: name, units });
    if (!parent || total === null || average === null) return;
    if (kind === 'event' || kind === 'cause') {
      const parts = getOrAdd(eventTotals, metric.uid, () => new Map<boolean, number>());
      addGrowth(parts, total, metric.estimates > 0 || (kind === 'event' && metric.count < parent.count));
      for (const [estimated, part] of parts) {
        const scope = parent.name;
        if (kind === 'event') result.observe(observed.events, part, { scope, event: name, estimated });
        else result.observe(observed.causes, part / NS_PER_SECOND, { scope, cause: causeOfColumn(name), estimated });
      }
    }
    if (kind !== 'share') return;
    result.observe(observed.time, total / NS_PER_SECOND, { stage: parent.name, state: name });
    result.observe(observed.share, average, { stage: parent.name, state: name });
  };

  const observe = (result: BatchObservableResult): Promise<void> => {
    // A metric comes after its parent, so the parent is already in this map.
    const byUid = new Map<number | null, Metric>();
    return slices.add(
      poll((metric) => observeOne(result, metric, byUid.set(metric.uid, metric).get(metric.parentUid))),
    );
  };
  // A meter that throws must not end the program.
  const pollQuietly = (): void => void slices.add(poll()).catch(() => undefined);

  meter.addBatchObservableCallback(observe, Object.values(observed));
  const stopPolling = reader.timers.every(intervalMs, () => slices.isIdle && pollQuietly());
  return {
    [Symbol.dispose]() {
      stopPolling();
      meter.removeBatchObservableCallback(observe, Object.values(observed));
      pollQuietly();
      slices.finishNow();
    },
  };
}
