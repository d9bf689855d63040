// What a reader gives.

export interface MetricValue {
  /** Since the capture began. Null for work on a device that has had no `sync` yet. */
  timestampNs: number | null;
  value: number;
  /** The call's id, or else its index. One beyond 2^53 is a string. Null for what is no call, such as a gauge's sample. */
  frame: number | string | null;
  /** The scope that enclosed this very call. */
  parentUid: number | null;
  /** The thread's id, or a negative number for each device. */
  executionId: number;
  /** Of a call whose scope has labels. */
  labels?: Record<string, string>;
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
  /** Of the same values, to within 0.4%. */
  p50: number | null;
  p95: number | null;
  p99: number | null;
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

export interface ReadOptions {
  /** With `false` it gives the statistics alone, and leaves the values for a later read. */
  values?: boolean;
}
