// Makes a frame of each job that an unknown addon queues. Our own addon tells of a job while it is being queued.
import { attempt } from '../../../base/errors.js';
import { addon } from '../../addon/load.js';
import { follow } from '../../instrument/settle.js';
import type { Trace } from '../../instrument/trace.js';
import { links } from '../../links/links.js';
import { callSitesAbove } from '../callers.js';
import { isHeard } from '../recording.js';
import { labelPool } from '../threads.js';
import type { AddonScopes, Frames } from './frames.js';

const MOST_CALLERS = 8;

/** One call of an addon's function. */
export interface JobCall {
  readonly frames: Frames;
  readonly outer?: JobCall;
  span?: Trace;
  result?: unknown;
  jobs: number;
  undelivered: number;
}

/** For a job that no stand-in has seen, such as a setter's: the nearest named function of JavaScript that led to it. */
function nameOfCaller(): string {
  const sites = callSitesAbove(onQueued, MOST_CALLERS).filter(
    (site) => site.getFileName()?.startsWith('node:') === false,
  );
  return sites.flatMap((site) => site.getFunctionName() ?? []).at(0) ?? 'job';
}

class AddonJobs {
  /** By the path of the addon's file. */
  readonly addons = new Map<string, AddonScopes>();
  /** By the handles of their spans. */
  readonly #waiting = new Map<number, JobCall>();
  #running: JobCall | undefined;
  #isListening = false;

  listen(): void {
    if (this.#isListening || !isHeard()) return;
    this.#isListening = true;
    addon?.listenToJobs?.(onQueued, (handle) => this.#deliver(handle));
  }

  enter(frames: Frames): JobCall {
    this.listen();
    return (this.#running = { frames, outer: this.#running, jobs: 0, undelivered: 0 });
  }

  /** A promise says better than a delivery when the work is over, and whether it failed. */
  leave({ span, result, outer, jobs }: JobCall): void {
    this.#running = outer;
    if (jobs === 0 || !span || !(result instanceof Promise)) return;
    this.#waiting.delete(span.handle);
    void attempt(() => follow(span.passOn(result), span.finish, 'none'));
  }

  /** Gives the handle of the span that the job belongs to, or 0. */
  queue(path: string): number {
    const scopes = this.addons.get(path);
    if (!isHeard()) this.#stopListening();
    if (!scopes || !isHeard()) return 0;
    const running = this.#running?.frames.addon === scopes ? this.#running : undefined;
    const call = running ?? { frames: scopes.of(attempt(nameOfCaller) ?? 'job'), jobs: 0, undelivered: 0 };
    call.span ??= call.frames.scope()?.trace(call.frames.calls++, (span) => span);
    if (!call.span) return 0;
    call.jobs++;
    call.undelivered++;
    this.#waiting.set(call.span.handle, call);
    return call.span.handle;
  }

  #stopListening(): void {
    this.#isListening = false;
    addon?.ignoreJobs?.();
    for (const { span } of this.#waiting.values()) span?.discard();
    this.#waiting.clear();
  }

  #deliver(handle: number): void {
    labelPool();
    const call = this.#waiting.get(handle);
    if (!call || --call.undelivered > 0) return;
    this.#waiting.delete(handle);
    links?.atStartOfCallback(() => call.span?.within(() => call.span?.finish()));
  }
}

export const addonJobs = new AddonJobs();

function onQueued(path: string): number {
  return attempt(() => addonJobs.queue(path)) ?? 0;
}
