import { addon } from './addon/load.js';
import { startCommandCapture } from './capture/command-capture.js';
import { catchUp } from './capture/begin.js';

export type { Stats } from './analysis/stats.js';
export type { EventStatus, Threads } from './addon/types.js';
export { type Capabilities, capabilities, type Capability } from './capabilities.js';
export { type CaptureOptions, type CaptureResult, startCapture, stopCapture } from './capture/capture.js';
export { createReader, type Metric, type MetricValue, type Reader, type Reading } from './capture/reader.js';
export type { Level } from './counters/levels.js';
export { type Counters, type Measurement, openCounters } from './counters/open-counters.js';
export { type ErrorCode, FramescopeError } from './errors.js';
export type { Color } from './instrument/color.js';
export type { FramesOptions, RangeOptions } from './instrument/declaration.js';
export type { Device, DeviceOptions, Ticks } from './instrument/device.js';
export type { Gauge, GaugeOptions } from './instrument/gauge.js';
export type { Stage } from './instrument/stage.js';
export type { WaitSide } from './instrument/stage-clock.js';
export { type Domain, domain } from './instrument/domain.js';
export type { FrameId, Scope } from './instrument/scope.js';
export type { Span } from './instrument/span.js';
export { nameNewThreads, nameThread, nameThreadPool, type ThreadNameOptions } from './instrument/thread-names.js';
export { replay, type Replayed, type ReplayOptions } from './replay.js';

addon?.onCapturesChanged(catchUp);
startCommandCapture();
