// A recording's profiles: finds those of a call, a stall or a scope, and sums them into stacks.
import { getOrAdd, groupBy, sumBy } from '../../base/collections.js';
import { between, type Stretch } from '../../base/stretches.js';
import type { Warning } from '../../base/warnings.js';
import { ProfileKind, SampleFlag } from '../../protocol/format.js';
import type { Profile, Recording } from '../../recording/model.js';
import type { ScopeData } from '../../recording/scope-data.js';
import type { ProfileEntry, StackTables } from '../../recording/stack-tables.js';
import type { Namer } from '../../symbols/namer.js';
import { type NamedStack, namerFor, ProcessNames } from './naming.js';
import { addWeight, type Stacks } from './stacks.js';

export interface NamedProfile extends Profile {
  run: number;
  names: ProcessNames;
}

/** One call, span or stall whose samples were kept. A long call's samples come in several parts. */
export interface SampledCall extends NonNullable<Profile['call']> {
  scope: ScopeData;
  thread: number;
  run: number;
  isOpen: boolean;
  parts: NamedProfile[];
}

/** Says which of a profile's samples count. */
export type SampleChoice = (entry: ProfileEntry, profile: Profile) => boolean;

export const hasFlag = ({ flags }: ProfileEntry, flag: number): boolean => (flags & flag) !== 0;
export const isOnOwnThread: SampleChoice = (entry, { thread }) => entry.thread === thread;
export const isAsleep: SampleChoice = (entry) => hasFlag(entry, SampleFlag.asleep);
export const ranItself: SampleChoice = (entry, profile) => isOnOwnThread(entry, profile) && !isAsleep(entry, profile);
export const ranElsewhere: SampleChoice = (entry, profile) => !isOnOwnThread(entry, profile);
export const isFirstMention: SampleChoice = (entry) => !hasFlag(entry, SampleFlag.repeat);
/** Spans overlap, so each sample counts for only one of them. */
export const countsInScope: SampleChoice = (entry) => !hasFlag(entry, SampleFlag.inOtherSpan);
export const ranOnce: SampleChoice = (entry, profile) => isFirstMention(entry, profile) && !isAsleep(entry, profile);

export function* namedEntries(
  profiles: NamedProfile[],
  counts: SampleChoice = () => true,
): Generator<[NamedStack, ProfileEntry]> {
  for (const profile of profiles) {
    for (const entry of profile.entries) if (counts(entry, profile)) yield [profile.names.stackOf(entry.stack), entry];
  }
}

export function stacksIn(profiles: NamedProfile[], counts?: SampleChoice): Stacks {
  const stacks: Stacks = new Map();
  for (const [{ stack }, entry] of namedEntries(profiles, counts)) addWeight(stacks, stack, entry);
  return stacks;
}

export const callsIn = (profiles: Profile[]): number => sumBy(profiles, ({ calls }) => calls);

const known = new WeakMap<Recording, Samples>();

export class Samples {
  readonly profiles: NamedProfile[];
  /** Read these last: functions are named on first use, and naming can add warnings. */
  readonly warnings: Warning[];
  readonly calls: SampledCall[] = [];
  /** The names of each sampled process's functions and stacks. */
  readonly names = new Map<StackTables, ProcessNames>();
  readonly #byScope: Map<ScopeData | undefined, NamedProfile[]>;
  /** By scope, and then by thread and index. */
  readonly #calls = new Map<ScopeData, Map<number, SampledCall>>();
  readonly #stallsByThread: Map<number, SampledCall[]>;

  /** Cached for each recording, so that a result and its page read the libraries' symbols only once. */
  static of(recording: Recording): Samples {
    return getOrAdd(known, recording, () => new Samples(recording));
  }

  /** A caller that reads one program repeatedly, as `top` does, passes `knownNamer` to reuse the loaded symbols. */
  constructor(
    readonly recording: Recording,
    knownNamer?: Namer,
  ) {
    const namer = knownNamer ?? namerFor(recording.sampled);
    this.warnings = namer.warnings;
    this.profiles = recording.sampled.flatMap((process) => {
      const names = new ProcessNames(process, namer);
      this.names.set(process.tables, names);
      const { run } = process;
      // There may be hundreds of thousands of profiles, and a spread would make each object several times as large.
      return process.profiles.map(({ kind, calls, call, during, entries, scope, thread }) => ({
        kind,
        calls,
        call,
        during,
        entries,
        scope,
        thread,
        run,
        names,
      }));
    });
    this.#byScope = groupBy(this.profiles, ({ scope }) => scope);
    for (const profile of this.profiles) this.#addPart(profile);
    this.#stallsByThread = groupBy(
      this.calls.filter(({ scope }) => scope.kind === 'stalls'),
      ({ thread }) => thread,
    );
  }

  #keyOf(thread: number, index: number): number {
    return index * this.recording.threads.length + thread;
  }

  #addPart(profile: NamedProfile): void {
    const { scope, thread, run, call, kind } = profile;
    if (!scope || thread === undefined || !call) return;
    const ofScope = getOrAdd(this.#calls, scope, () => new Map<number, SampledCall>());
    const whole = getOrAdd(ofScope, this.#keyOf(thread, call.index), () => {
      const { index, start, elapsed, frame } = call;
      this.calls.push({ index, start, elapsed, frame, scope, thread, run, isOpen: true, parts: [] });
      return this.calls[this.calls.length - 1];
    });
    // `push` would reserve room for 16 more parts, and most calls have only one, so this uses `concat`.
    Object.assign(whole, call, { isOpen: kind === ProfileKind.openCall, parts: whole.parts.concat(profile) });
  }

  get isEmpty(): boolean {
    return this.recording.sampled.length === 0;
  }

  /** Each profile with the time in which it was taken. A long call's part begins where the part before it ended. */
  *inTime(): Generator<[NamedProfile, Stretch | undefined]> {
    const reachedNs = new Map<NamedProfile[], number>();
    for (const profile of this.profiles) {
      const { scope, thread, call, during } = profile;
      const parts = scope && thread !== undefined && call ? this.ofCall({ scope, thread, index: call.index }) : [];
      if (!call || !parts || parts.length < 2) {
        yield [profile, call ?? during];
        continue;
      }
      yield [profile, between(reachedNs.get(parts) ?? call.start, call.start + call.elapsed)];
      reachedNs.set(parts, call.start + call.elapsed);
    }
  }

  /** Undefined if the call's samples were not kept. */
  ofCall({ scope, thread, index }: Pick<SampledCall, 'scope' | 'thread' | 'index'>): NamedProfile[] | undefined {
    return this.#calls.get(scope)?.get(this.#keyOf(thread, index))?.parts;
  }

  /** A stall has no index, so it is found by its start. That was rounded twice, so it may be off by up to 1 µs. */
  ofStall({ thread, start }: Pick<SampledCall, 'thread' | 'start'>): NamedProfile[] | undefined {
    const stalls = this.#stallsByThread.get(thread) ?? [];
    return stalls.find((stall) => Math.abs(stall.start - Math.max(start, 0)) < 1000)?.parts;
  }

  ofScope(scope: ScopeData): NamedProfile[] {
    return this.#byScope.get(scope) ?? [];
  }

  stacksOfScope(scope: ScopeData): Stacks {
    return stacksIn(this.ofScope(scope), countsInScope);
  }

  /** The summed profiles of the scope's ordinary calls, and the profiles of kept calls that took less than `slowNs`. */
  ordinaryOf(scope: ScopeData, slowNs: number): NamedProfile[] {
    const kept = [...(this.#calls.get(scope)?.values() ?? [])].filter((call) => !call.isOpen && call.elapsed < slowNs);
    return [
      ...this.ofScope(scope).filter(({ kind }) => kind === ProfileKind.ordinary),
      ...kept.flatMap(({ parts }) => parts),
    ];
  }
}
