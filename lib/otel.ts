// `framescope/otel`: publishes the live capture through the program's own OpenTelemetry meter.
import type { Attributes, BatchObservableResult, Meter } from '@opentelemetry/api';
import { checkInteger, checkOptions } from './base/checks.js';
import { getOrAdd } from './base/collections.js';
import { createReader, type Metric } from './index.js';
import { causeOfColumn } from './protocol/causes.js';

const NS_PER_SECOND = 1e9;
// From 10 µs to 10 s, in seconds.
const BUCKETS = [-5, -4, -3, -2, -1, 0]
  .flatMap((power) => [1, 2, 5].map((digit) => Number(`${digit}e${power}`)))
  .concat(10);

export interface PublishOptions {
  /** How often samples are moved to the meter, so that `history` does not overflow. 1000 by default. */
  intervalMs?: number;
}

function scopeAttributes({ name, device }: Metric): Attributes {
  return device === undefined ? { scope: name } : { scope: name, device };
}

/** An event's total is published in an exact and an estimated part. Each growth goes to one, so their sum is the total. */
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

  const poll = (): Metric[] => {
    const { metrics } = reader.read();
    for (const metric of metrics) {
      const last = metric.values.at(-1);
      if (metric.kind === 'gauge' && last) latest.set(metric.uid, last.value);
      if (!['range', 'frames', 'pauses', 'stalls'].includes(metric.kind)) continue;
      const attributes = scopeAttributes(metric);
      for (const { value } of metric.values) duration.record(value / NS_PER_SECOND, attributes);
      if (metric.missed > 0) missed.add(metric.missed, attributes);
    }
    return metrics;
  };

  const observe = (result: BatchObservableResult): void => {
    const metrics = poll();
    const byUid = new Map<number | null, Metric>(metrics.map((metric) => [metric.uid, metric]));
    for (const metric of metrics) {
      const { kind, name, units, total, average } = metric;
      const [parent, level = NaN] = [byUid.get(metric.parentUid), latest.get(metric.uid)];
      if (kind === 'range' || kind === 'frames') result.observe(observed.calls, metric.count, scopeAttributes(metric));
      if (kind === 'gauge' && Number.isFinite(level)) result.observe(observed.gauge, level, { gauge: name, units });
      if (!parent || total === null || average === null) continue;
      if (kind === 'event' || kind === 'cause') {
        const parts = getOrAdd(eventTotals, metric.uid, () => new Map<boolean, number>());
        addGrowth(parts, total, metric.estimates > 0 || (kind === 'event' && metric.count < parent.count));
        for (const [estimated, part] of parts) {
          const scope = parent.name;
          if (kind === 'event') result.observe(observed.events, part, { scope, event: name, estimated });
          else result.observe(observed.causes, part / NS_PER_SECOND, { scope, cause: causeOfColumn(name), estimated });
        }
      }
      if (kind !== 'share') continue;
      result.observe(observed.time, total / NS_PER_SECOND, { stage: parent.name, state: name });
      result.observe(observed.share, average, { stage: parent.name, state: name });
    }
  };

  meter.addBatchObservableCallback(observe, Object.values(observed));
  const stopPolling = reader.every(intervalMs, poll);
  return {
    [Symbol.dispose]() {
      stopPolling();
      meter.removeBatchObservableCallback(observe, Object.values(observed));
      poll();
    },
  };
}
