// While a source has been asked for an item, it either works on it or only waits, as a camera does.
// Its stream does not show which, so the threads that could be doing the work are sampled.
import type { ChildProcess } from 'node:child_process';
import { after, idleMs, nowMs } from '../addon/clock.js';
import { addon } from '../addon/load.js';
import { isListening } from './followed-stream.js';
import { StageClock } from './stage-clock.js';
import type { StageMember } from './stage-member.js';

const LEAST_GAP_MS = 7;
// The gap between two samples is at least this many times what a sample takes.
const GAP_PER_COST = 200;
const LEAST_EVIDENCE_MS = 2;
const EVIDENCE_HOLDS_MS = 200;

type Instant = [nowMs: number, idleMs: number];

/** Who makes the items: this process, a child by its id, or someone whom we cannot see. */
export type Producer = 'self' | number | 'outside';

export function producerOf(source: object): Producer {
  if (!('connecting' in source)) return 'self';
  // A server's sockets are no child's, and it may have thousands to search through.
  if (Reflect.get(source, 'server')) return 'outside';
  // Node has no other way from a pipe to its child.
  const handles = (process as { _getActiveHandles?: () => Partial<ChildProcess>[] })._getActiveHandles?.() ?? [];
  return handles.find(({ stdio }) => (stdio as unknown[] | undefined)?.includes(source))?.pid ?? 'outside';
}

export class SourcePace {
  readonly #member: StageMember;
  readonly #producer: Producer;
  #isWorking: boolean;
  #judgedAtMs = -Infinity;
  #askedAt: Instant = [0, 0];
  #isFetching = false;
  #isSampleDue = false;
  #gapMs = LEAST_GAP_MS;
  // The time since the last sample in which it fetched and no other stage of this thread was busy.
  #aloneMs = 0;
  #aloneIdleMs = 0;
  #aloneSince: Instant | undefined;

  constructor(member: StageMember, producer: Producer) {
    this.#member = member;
    this.#producer = producer;
    this.#isWorking = producer !== 'outside';
  }

  /** It has been asked for an item, and has none at hand. */
  beginFetch(): void {
    this.#isFetching = true;
    this.#member.turnTo(this.#isWorking ? undefined : 'input');
    if (this.#producer !== 'outside' && !this.#isSampleDue && isListening()) this.#askForSample();
    this.#countAloneTime();
  }

  endFetch(): void {
    this.#isFetching = false;
    this.#countAloneTime();
  }

  #askForSample(): void {
    this.#isSampleDue = true;
    this.#askedAt = [nowMs(), idleMs()];
    if (this.#producer === 'self') StageClock.watchers.add(this.#countAloneTime);
    after(this.#gapMs, () => this.#sample());
  }

  #isAlone(): boolean {
    return this.#isFetching && !this.#member.clock.isAnotherBusy;
  }

  readonly #countAloneTime = (): void => {
    const isAlone = this.#producer === 'self' && this.#isSampleDue && this.#isAlone();
    if (isAlone === (this.#aloneSince !== undefined)) return;
    const [now, idle] = [nowMs(), idleMs()];
    if (this.#aloneSince) {
      this.#aloneMs += now - this.#aloneSince[0];
      this.#aloneIdleMs += idle - this.#aloneSince[1];
    }
    this.#aloneSince = isAlone ? [now, idle] : undefined;
  };

  #sample(): void {
    this.#isSampleDue = false;
    this.#countAloneTime();
    StageClock.watchers.delete(this.#countAloneTime);
    if (!this.#isFetching || this.#member.isFinished) return;
    const startMs = nowMs();
    this.#isWorking = this.#seemsWorking();
    this.#gapMs = Math.min(Math.max(LEAST_GAP_MS, GAP_PER_COST * (nowMs() - startMs)), 2 * this.#gapMs);
    this.beginFetch();
  }

  #seemsWorking(): boolean {
    if (typeof this.#producer === 'number') return addon?.isProcessRunning(this.#producer) ?? false;
    const now = nowMs();
    let [passedMs, passedIdleMs] = [now - this.#askedAt[0], idleMs() - this.#askedAt[1]];
    // What runs while another stage is busy may be that stage's work, so it is used only if there is nothing better.
    if (this.#isAlone() && this.#aloneMs >= LEAST_EVIDENCE_MS) {
      [passedMs, passedIdleMs] = [this.#aloneMs, this.#aloneIdleMs];
      [this.#judgedAtMs, this.#aloneMs, this.#aloneIdleMs] = [now, 0, 0];
    } else if (now - this.#judgedAtMs < EVIDENCE_HOLDS_MS) {
      return this.#isWorking;
    }
    return 2 * passedIdleMs < passedMs || (addon?.isHelperRunning() ?? false);
  }
}
