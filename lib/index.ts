import { requireLazily } from './base/package.js';
import { addon } from './runtime/addon/load.js';
import { catchUp } from './runtime/capture/begin.js';
import { setSalvager } from './runtime/capture/black-boxes.js';
import { setCsvWriter } from './runtime/capture/capture.js';
import { startCommandCapture } from './runtime/capture/command-capture.js';
import { followCode } from './runtime/instrument/runtime-watch.js';

export type { Stats } from './base/stats.js';
export type { EventStatus, Threads } from './runtime/addon/types.js';
export { type Capabilities, capabilities, type Capability } from './runtime/capabilities.js';
export { type CaptureOptions, type CaptureResult, startCapture, stopCapture } from './runtime/capture/capture.js';
export type { Metric, MetricValue, Reading, ReadOptions } from './runtime/live/metric.js';
export { createReader, type Reader } from './runtime/live/reader.js';
export { saveRecent, type SaveRecentOptions } from './runtime/capture/save-recent.js';
export type { Cause } from './protocol/causes.js';
export type { StackOptions } from './protocol/stacks.js';
export type { Level } from './protocol/levels.js';
export { type Counters, type Measurement, openCounters } from './runtime/counters/open-counters.js';
export { type ErrorCode, FramescopeError } from './base/errors.js';
export type { Color } from './runtime/instrument/color.js';
export type { FramesOptions, JourneyOptions, RangeOptions } from './runtime/instrument/declaration.js';
export type { Device, DeviceOptions, Ticks } from './runtime/instrument/device.js';
export type { Gauge, GaugeOptions } from './runtime/instrument/gauge.js';
export type { Stage } from './runtime/stages/stage.js';
export type { WaitSide } from './runtime/stages/stage-clock.js';
export { type Domain, domain } from './runtime/instrument/domain.js';
export type { FrameId, Scope } from './runtime/instrument/scope.js';
export type { Span } from './runtime/instrument/span.js';
export {
  nameNewThreads,
  nameThread,
  nameThreadPool,
  type ThreadNameOptions,
} from './runtime/instrument/thread-names.js';
export { replay, type Replayed, type ReplayOptions } from './runtime/replay.js';

setCsvWriter((path) => (requireLazily('./save-csv.cjs') as typeof import('./output/save-csv.js')).saveCsv(path));
setSalvager((box) =>
  (requireLazily('./salvage.cjs') as typeof import('./recording/black-box/salvage.js')).salvage(box),
);
addon?.onCapturesChanged(catchUp);
// A worker may start while stacks are being sampled, and make no call of its own. This must not come last: Node 20
// and 22 crash if a worker is terminated during a module's last native call, and the next module has a top-level await.
followCode();
startCommandCapture();
