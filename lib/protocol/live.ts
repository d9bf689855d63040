// How the addon hands live metrics over. native/sinks/live_sink.h has the same, and explains them.

/** Places among one metric's numbers. */
export const Figure = {
  version: 0,
  samples: 1,
  finite: 2,
  unsampled: 3,
  estimates: 4,
  timeNs: 5,
  total: 6,
  correction: 7,
  minimum: 8,
  maximum: 9,
  p50: 10,
  p95: 11,
  p99: 12,
  count: 13,
} as const;

/** Offsets in a sample, in bytes. */
export const SampleLayout = {
  timestampNs: 0,
  value: 8,
  key: 16,
  executionId: 24,
  parent: 28,
  keyType: 30,
  bytes: 32,
} as const;
