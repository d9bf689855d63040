// What a finding is, and what a rule is given to make one.
import type { Cause } from '../../protocol/causes.js';
import type { Labels } from '../../protocol/labels.js';
import type { ScopeData } from '../../recording/scope-data.js';
import type { FunctionPlace } from '../../symbols/functions.js';
import type { ExactCall } from '../paths/call.js';
import type { Evidence } from '../paths/losses.js';
import type { LostTime } from '../paths/lost-time.js';
import type { MemoryCourses } from '../whole-run/memory-frames.js';
import type { WholeRun } from '../whole-run/whole-run.js';
import type { Work } from '../whole-run/work.js';
import type { ToldLimit } from './limit-words.js';

export interface FoundCall extends Omit<ExactCall, 'start' | 'elapsed'> {
  /** A CSV file may lack either, and a call that never ended has no `elapsed`. */
  start: number | null;
  elapsed: number | null;
}

/** Its times count from its run's start. */
export interface RunStretch {
  run: number;
  sinceNs: number;
  untilNs: number;
}

export interface Finding {
  code:
    | Cause
    | 'bigger'
    | 'kind'
    | 'cadence'
    | 'wait'
    | 'stall'
    | 'growing-latency'
    | 'incomplete'
    | 'never-ended'
    | 'died'
    | 'failed'
    | 'child-blocked'
    | 'memory'
    | 'limit'
    | 'one-thread';
  /** The scope or journey. Null for a stall that hit no frame, for `died`, `child-blocked` and `limit`, and for `memory` without frames. */
  scope: string | null;
  /** One sentence that makes sense without the evidence. */
  headline: string;
  evidence: string[];
  advice?: string;
  /** The headline, the evidence and the advice as one text. */
  message: string;
  /** Of a `limit`: about how many times as fast the run would be at best, with the advice. Absent where that is unknown. */
  gain?: number;
  /** A command that measures what the advice gains. */
  command?: string;
  /** Worst first, and at most 1,000. */
  frames: (number | string)[];
  /** The exact calls, since ids repeat. Worst first, at most 1,000. For a journey, each is one frame's whole trip. */
  calls: FoundCall[];
  /**
   * The stretches in which the finding applies, in order of time. Past 1,000, the closest are joined. Empty if the
   * finding is not tied to any time.
   */
  during: RunStretch[];
  /** The labels of the worst frame. */
  labels?: Labels;
  /** Summed over its frames, each against an ordinary one. For a `limit`, what its gain would save. Null where nothing shows it. */
  lostNs: number | null;
  /** The function that the samples single out, and the nearest of the user's own above it. */
  function?: FunctionPlace;
  caller?: FunctionPlace;
}

/** A limit whose cure is a codec's `threadCount` has a code of its own. */
export const isOfLimit = ({ code }: Pick<Finding, 'code'>): boolean => code === 'limit' || code === 'one-thread';

/** A finding as a rule makes it. Evidence that does not apply is false or undefined, and is dropped. */
export interface Draft extends Omit<Finding, 'message' | 'evidence' | 'frames' | 'calls' | 'during'> {
  evidence?: (string | false | undefined)[];
  calls?: ExactCall[];
  /** When the finding applies. By default, that is while its `calls` ran. */
  during?: Omit<ExactCall, 'frame'>[];
}

export interface Facts extends Evidence {
  lost: LostTime;
  whole: WholeRun;
  told: ToldLimit;
  /** The whole run's work. `told.work` covers only the stretch in which the limit holds. */
  work: Work[];
  memory: MemoryCourses;
  /** The scope whose calls stand for the program's work. */
  mainScope: ScopeData | undefined;
}

export type Rule = (facts: Facts) => Draft[];
