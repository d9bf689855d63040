import { startCommandCapture } from './capture/command-capture.js';

export type { EventStatus, Threads } from './addon/types.js';
export { type Capabilities, capabilities, type Capability } from './capabilities.js';
export { type CaptureOptions, type CaptureResult, startCapture, stopCapture } from './capture/capture.js';
export type { Level } from './counters/levels.js';
export { type Counters, type Measurement, openCounters } from './counters/open-counters.js';
export { type ErrorCode, FramescopeError } from './errors.js';
export type { Color } from './instrument/color.js';
export type { FramesOptions, RangeOptions } from './instrument/declaration.js';
export { type Domain, domain } from './instrument/domain.js';
export type { FrameId, Scope } from './instrument/scope.js';
export type { Span } from './instrument/span.js';
export { nameNewThreads, nameThread, nameThreadPool, type ThreadNameOptions } from './instrument/thread-names.js';

startCommandCapture();
