// Under `run`, a child finds the preload in NODE_OPTIONS. This keeps the preload there, unless it would stop the child.
import { attempt } from '../../base/errors.js';
import { optionFor, underPermissions, withoutPreload, withPreloadFirst } from '../../protocol/node-options.js';
import { RECORD_VARIABLE } from '../../protocol/record-request.js';
import { autoRequest, leaveAlone } from './recording.js';

const PREFIX = 'NODE_OPTIONS=';

/** Leaves NODE_OPTIONS so that Next.js keeps the program's own `--require` when it rewrites it. */
export function yieldToOwnRequire(isNext: boolean): void {
  const [named, { NODE_OPTIONS = '' }] = [autoRequest?.preload.named, process.env];
  if (named === undefined || !NODE_OPTIONS.includes(optionFor(named))) return;
  // Next.js puts the command line's flags in front of NODE_OPTIONS.
  const cannotBeFirst = isNext && process.execArgv.some((flag) => flag.startsWith('--require'));
  process.env.NODE_OPTIONS = (cannotBeFirst ? withoutPreload : withPreloadFirst)(NODE_OPTIONS, named);
}

/** What node:child_process hands to libuv. */
interface SpawnOptions {
  file: string;
  args: string[];
  cwd?: string;
  envPairs: string[];
}

function adapt({ file, args, cwd, envPairs }: SpawnOptions): void {
  const [preload, at] = [autoRequest?.preload, envPairs.findIndex((pair) => pair.startsWith(PREFIX))];
  if (!preload || at < 0) return;
  const given = envPairs[at].slice(PREFIX.length);
  const wasDisplaced =
    file === process.execPath &&
    given.includes('--require=') &&
    !given.includes(preload.named) &&
    envPairs.some((pair) => pair.startsWith(`${RECORD_VARIABLE}=`));
  const options = wasDisplaced ? withPreloadFirst(given, preload.named) : given;
  if (![preload.named, preload.real].some((path) => options.includes(optionFor(path)))) return;
  const permitted = underPermissions(
    { command: [file, ...args.slice(1)], options, cwd: cwd || process.cwd() },
    preload,
  );
  if (permitted?.refusal) leaveAlone(permitted.refusal);
  envPairs[at] = PREFIX + (permitted?.options ?? options);
}

/** Call it before a child starts. Never throws. */
export function adaptChildOptions(options: unknown): void {
  attempt(() => adapt(options as SpawnOptions));
}
