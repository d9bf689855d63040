// Runs both sides at once on one CPU. The kernel switches between them every few milliseconds, so whatever
// slows that CPU down slows both alike, and the ratio of their CPU work stays steady.
import { setImmediate } from 'node:timers/promises';
import { meaningOf, type Sides } from '../../analysis/compare/pairing.js';
import { CPU_TIME } from '../../analysis/compare/verdict/judged-metric.js';
import { FramescopeError } from '../../base/errors.js';
import { type Counting, SIDE_VARIABLE } from '../../protocol/record-request.js';
import type { Recording } from '../../recording/model.js';
import { openCaptures } from '../../recording/open-captures.js';
import { addon, loadFailure } from '../../runtime/addon/load.js';
import { INTERRUPTIONS, statusOf } from './interruption.js';
import type { Job, Runner } from './runner.js';

// A scope counts all threads if others did this share of the work during its calls.
const THREADED_SHARE = 0.1;
const STAND_IN = { bytes: 4 << 20, turnMs: 5 };
const INTERRUPTED = INTERRUPTIONS.map(statusOf);

/** Whatever the scopes themselves count, the verdict needs their CPU time. */
export function countingForWork({ events, level, ...rest }: Counting): Counting {
  if (!events) return { ...rest, level: level ?? 'single' };
  return { ...rest, events: events.some((name) => meaningOf(name) === CPU_TIME) ? events : [CPU_TIME, ...events] };
}

/** Takes the place of the side that ended first. Alone, the other would keep its caches, and seem to work less. */
async function standInUntil(ending: Promise<unknown>): Promise<void> {
  const state = { hasEnded: false };
  void ending.finally(() => (state.hasEnded = true));
  const memory = new Uint8Array(STAND_IN.bytes);
  while (!state.hasEnded) {
    for (const until = performance.now() + STAND_IN.turnMs; performance.now() < until;)
      memory.copyWithin(0, memory.length / 2);
    await setImmediate();
  }
}

/** A side that fails may do so anyway, or only beside the other. Running it alone tells which. */
async function explainFailure(failed: Runner[], run: number, onStart: (label: string) => void): Promise<never> {
  for (const side of failed) {
    side.folder.discard(run);
    await side.makeRun(run, () => onStart(`${side.name} failed, and is tried alone`));
    side.folder.discard(run);
  }
  const which = failed.length === 2 ? 'Each command' : `The ${failed[0].name} command`;
  throw new FramescopeError(
    'cannot-run-together',
    `${which} failed beside the other side, and works alone. They probably share a port, a file or a lock. Give each side its own: ${SIDE_VARIABLE} is "base" or "new" in their environment. Or leave out --together.`,
  );
}

async function recordPair(sides: Sides<Runner>, run: number, onStart: (label: string) => void): Promise<void> {
  // They take turns at being started first.
  const inOrder = run % 2 === 0 ? [sides.base, sides.new] : [sides.new, sides.base];
  const endings = inOrder.map((side) => side.execute(run));
  await Promise.race(endings);
  await standInUntil(Promise.allSettled(endings));
  const statuses = (await Promise.all(endings)).map(({ status }) => status);
  const interrupted = statuses.findIndex((status) => INTERRUPTED.includes(status));
  if (interrupted >= 0) throw inOrder[interrupted].failure(statuses[interrupted]);
  const failed = inOrder.filter((side, index) => statuses[index] !== 0 || side.folder.files(`run${run}-`).length === 0);
  if (failed.length > 0) await explainFailure(failed, run, onStart);
}

function firstRunOf({ name, folder }: Runner): Recording {
  const recording = openCaptures(folder.files());
  recording.close();
  if (recording.pairs.size > 0) return recording;
  throw new FramescopeError(
    'cannot-run-together',
    `The ${name} command imports a framescope that is too old for --together. Install this version on both sides.`,
  );
}

/** The scopes whose calls left work to threads that their counters do not see, such as a codec's. */
function threadedScopesOf({ scopes }: Recording): string[] {
  return scopes
    .filter(({ sampledOwnNs, sampledOtherNs, startupNs }) => {
      const otherNs = sampledOtherNs - startupNs;
      return otherNs > THREADED_SHARE * (sampledOwnNs + otherNs) && otherNs > 0;
    })
    .map(({ name }) => name);
}

/** Both sides as one job. */
export class Pair implements Job {
  constructor(readonly sides: Sides<Runner>) {
    // The kernel has put us on a CPU that our cpuset allows, and the commands inherit it.
    if (addon?.stayOnThisCpu()) return;
    const cause = addon ? 'sched_setaffinity is refused here' : loadFailure;
    throw new FramescopeError(
      'cannot-run-together',
      `Cannot keep both sides on one CPU: ${cause}. Leave out --together.`,
    );
  }

  async makeRun(run: number, onStart: (label: string) => void): Promise<void> {
    const both = [this.sides.base, this.sides.new];
    onStart(`both sides, run ${run + 1}`);
    await recordPair(this.sides, run, onStart);
    const threadedScopes = run === 0 ? [...new Set(both.map(firstRunOf).flatMap(threadedScopesOf))] : [];
    if (threadedScopes.length === 0) return;
    for (const { folder } of both) {
      folder.discard(0);
      folder.forComparison.threadedScopes = threadedScopes;
    }
    onStart(`both sides, run 1 again, counting all threads in ${threadedScopes.join(', ')}`);
    await recordPair(this.sides, 0, onStart);
  }
}
