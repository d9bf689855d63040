import { realpathSync } from 'node:fs';
import { attempt, messageOf } from '../../base/errors.js';
import { SHIM_FOLDER } from '../../protocol/record-request.js';
import { addon } from '../addon/load.js';
import type { Addon } from '../addon/types.js';
import { catchUp, saveOnFatalSignals } from '../capture/begin.js';
import { startCommandCapture } from '../capture/command-capture.js';
import { rollingOfEnvironment } from '../capture/environment.js';
import { followCode, watchRuntime } from '../instrument/runtime-watch.js';
import { followAddons } from './addons.js';
import { followBacklogs } from './backlogs.js';
import { yieldToOwnRequire } from './child-options.js';
import { followChildren } from './children.js';
import { followFetches } from './fetches.js';
import { followPools } from './pools.js';
import { autoRequest, leaveAlone, noteOnce } from './recording.js';
import { followRequests } from './requests.js';
import { labelOwnThreads } from './threads.js';
import { followWrapTargets } from './wrap/loading.js';

// A program may be given the preload twice, from two installations.
const PRELOADED = Symbol.for('framescope.auto');

// Package managers and the like only start the program. Their stalls and functions would be mistaken for its own.
const LAUNCHER =
  /\/node_modules\/(npm|corepack|pnpm|yarn|tsx|nodemon|cross-env|concurrently|npm-run-all2?)\/|\/(bin|releases)\/(yarn|pnpm)[-.\d]*\.[cm]?js$/;

/** Node runs preloads on the thread of the module loader's hooks too. Unlike a worker, that has no parent port. */
const isLoaderThread = (): boolean => process.getBuiltinModule('node:worker_threads').parentPort === null;

/** The program has the preload now, so it gets its own PATH back. */
function removeShim(): void {
  const { PATH = '' } = process.env;
  if (!PATH.includes(SHIM_FOLDER)) return;
  process.env.PATH = PATH.split(':')
    .filter((folder) => !folder.endsWith(`/${SHIM_FOLDER}`))
    .join(':');
}

function startOnMainThread(native: Addon, script: string): void {
  removeShim();
  yieldToOwnRequire(script.includes('/node_modules/next/'));
  startCommandCapture(rollingOfEnvironment);
  if (autoRequest?.everyMs) noteOnce({ type: 'periods', everyMs: autoRequest.everyMs });
  if (native.isCapturing()) saveOnFatalSignals(native);
}

function instrument(native: Addon): void {
  const parts = {
    'Native libraries': () => followAddons(native),
    Requests: () => followRequests(),
    'Outgoing requests': () => followFetches(),
    Streams: () => followBacklogs(),
    'Pools of workers': () => followPools(),
    'Child processes': () => followChildren(native),
    'The targets of --wrap': () => followWrapTargets(autoRequest?.wraps ?? []),
  };
  for (const [what, follow] of Object.entries(parts)) {
    try {
      follow();
    } catch (error) {
      leaveAlone(`${what} are not recorded on Node ${process.version}: ${messageOf(error)}.`);
    }
  }
}

export function preload(): void {
  const script = attempt(() => realpathSync.native(process.argv[1])) ?? '';
  if (PRELOADED in process || LAUNCHER.test(script)) return;
  Reflect.defineProperty(process, PRELOADED, { value: true });
  // Bun and Deno have none of the places that we hook. The command's capture still says why nothing is recorded.
  if (!addon?.stateOf) {
    startCommandCapture(rollingOfEnvironment);
    return;
  }
  followCode();
  const isMain = addon.currentTid() === process.pid;
  if (isMain) startOnMainThread(addon, script);
  else if (isLoaderThread()) return;
  addon.onCapturesChanged(catchUp);
  watchRuntime();
  labelOwnThreads(isMain);
  instrument(addon);
}
