import { existsSync, readFileSync } from 'node:fs';
import { availableParallelism, release } from 'node:os';
import { attempt, FramescopeError } from '../../base/errors.js';
import { packageRoot } from '../../base/package.js';
import { ownInstance } from '../../base/processes.js';
import { maskSecrets } from '../../base/secrets.js';
import { csvPathsOf, partsOf, RECORDING_EXTENSION } from '../../protocol/file-names.js';
import type { KeepRequest } from '../../protocol/keeping.js';
import type { RunPosition } from '../../protocol/record-request.js';
import { today } from '../addon/clock.js';
import type { Addon, NativeCaptureOptions, Slot } from '../addon/types.js';
import { thisCpu } from '../counters/cpu.js';
import { declareMemoryGauges, watchRuntime } from '../instrument/runtime-watch.js';
import { FollowedStream } from '../stages/followed-stream.js';
import { StageClock } from '../stages/stage-clock.js';
import { boxParent, salvageLeftovers } from './black-boxes.js';
import { findEarlierStarts, keptAs } from './earlier-starts.js';

const MAX_NAME_TRIES = 1000;

/** `20261225T061532.123Z`: sortable, and allowed in a file's name everywhere. */
export function timestamp(): string {
  return today().toISOString().replaceAll(/[-:]/g, '');
}

/** What is added to a name at each try, until one is free. */
export const nameSuffix = (tried: number): string =>
  tried === 0 ? '' : `-${timestamp()}${tried === 1 ? '' : `-${tried}`}`;

/** Whether a file, or the parts of a rolling capture, already have this name. */
export const isTaken = (path: string): boolean => existsSync(path) || Boolean(attempt(() => partsOf(path))?.length);

// A worker's process.argv is its own, not the process's.
function commandLine(): string[] {
  try {
    return readFileSync('/proc/self/cmdline', 'utf8').replace(/\0+$/, '').split('\0');
  } catch {
    return process.argv;
  }
}

// The environment often holds secrets, so nothing of it is recorded.
function describeProcess({ position, stacks }: Beginning, sharedStem: string | undefined): string {
  return JSON.stringify({
    pid: process.pid,
    parentPid: process.ppid,
    command: maskSecrets(commandLine()),
    cpu: thisCpu().name,
    cores: availableParallelism(),
    arch: process.arch,
    kernel: release(),
    node: process.version,
    startedAt: today().toISOString(),
    instance: ownInstance(),
    position,
    // The reader folds our own functions out of the stacks.
    library: stacks && packageRoot(),
    keptAs: sharedStem && keptAs(sharedStem),
  });
}

/** What this thread does when it learns that a capture has started or stopped. */
export function catchUp(): void {
  watchRuntime();
  StageClock.announceAll();
}

/** Has the captures completed before a signal ends the process, unless the program handles such signals itself. */
export function saveOnFatalSignals(native: Addon): void {
  const hasHandlers = ['SIGINT', 'SIGTERM', 'SIGHUP'].some((signal) => process.listenerCount(signal) > 0);
  if (native.currentTid() === process.pid && !hasHandlers) native.saveOnFatalSignals();
}

export interface Beginning extends Omit<
  NativeCaptureOptions,
  'path' | 'process' | 'boxParent' | 'memoryGauges' | 'keep'
> {
  /** The file's path without its extension. Without it, nothing is saved. */
  stem: string | undefined;
  position?: RunPosition;
  keep?: KeepRequest;
  /** Set for a command's capture. Its files are the user's, so no later start deletes them. */
  isOfCommand?: boolean;
}

/** Starts a capture under a name that is free. False if the slot already has one. */
export function beginCapture(native: Addon, slot: Slot, beginning: Beginning): boolean {
  const { stem, ...options } = beginning;
  const sharedStem = options.keep && !options.isOfCommand ? stem : undefined;
  const [described, memoryGauges] = [describeProcess(beginning, sharedStem), declareMemoryGauges()];
  if (stem !== undefined) salvageLeftovers(native);
  const keep = options.keep && { ...options.keep, earlierStarts: sharedStem ? findEarlierStarts(sharedStem) : [] };
  for (let tried = 0; ; tried++) {
    const suffix = nameSuffix(tried);
    const path = stem === undefined ? '' : stem + suffix + RECORDING_EXTENSION;
    if (options.csv && stem !== undefined && csvPathsOf(stem + suffix).some((taken) => existsSync(taken))) continue;
    if (options.keep && isTaken(path)) continue;
    const settings = { ...options, keep, path, process: described, boxParent: boxParent(native), memoryGauges };
    const { status, cause = '' } = native.startCapture(slot, settings);
    FollowedStream.refreshAll();
    catchUp();
    // A signal is the ordinary way to stop a service.
    if (status === 'started' && options.keep) saveOnFatalSignals(native);
    if (status === 'started' || status === 'running') return status === 'started';
    if (status === 'failed' || tried === MAX_NAME_TRIES) {
      throw new FramescopeError(
        'output-unwritable',
        `Cannot start a capture${path && ` in ${path}`} (${cause}). Choose a writable folder with free space.`,
      );
    }
  }
}
