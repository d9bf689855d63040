// What `focus --json` holds: the hottest functions of the chosen frames, and how they differ from others'.
import * as v from 'valibot';
import { getOrAdd } from '../../base/collections.js';
import type { Warning } from '../../base/warnings.js';
import { counted } from '../../base/words.js';
import type { FrameRange } from '../../protocol/frame-list.js';
import { labelOf } from '../../symbols/functions.js';
import { type ChosenCalls, type FrameKey, framesOf, neverRan, totalTime } from './focus.js';
import { isClearlyMore, type Sampled } from './sampling-error.js';
import { namelessWarnings } from './stacks-report.js';
import { type HotFunction, hotFunctions, leafOf, type Stacks, totalOf, weighBy } from './stacks.js';

// With fewer samples, a share of 10% could be off by 5 points.
const ENOUGH_SAMPLES = 150;
const MUCH_FASTER = 0.6;

export interface Profile {
  tool: string;
  event: string;
  frequency: number;
  /** The chosen frames' calls, in all runs. */
  calls: number;
  samples: number;
  /** Each name includes the function's place, as in `denoise (main.ts:38)`. */
  functions: HotFunction[];
}

export interface FunctionContrast {
  name: string;
  self: number;
  otherSelf: number;
  /** How much more the function costs in the chosen frames, as a share of their samples. Negative if it costs less. */
  excess: number;
  /** Whether enough samples show that the function costs more in the chosen frames. */
  isHotter: boolean;
}

export interface Contrasted {
  calls: number;
  samples: number;
  /** The functions with the largest `excess` come first. */
  functions: FunctionContrast[];
}

export interface FocusResult extends Profile {
  frames: FrameKey[];
  /** The parts of the frame list in which no frame ran. */
  neverRan: string[];
  scope: string | null;
  predictedSamples: number;
  ordinary?: Contrasted & { frames: FrameKey[] };
  versus?: Contrasted;
  warnings: Warning[];
}

const savedProfile = v.object({
  tool: v.string(),
  event: v.string(),
  frequency: v.number(),
  calls: v.number(),
  samples: v.number(),
  functions: v.array(v.object({ name: v.string(), self: v.number(), total: v.number() })),
});

export function parseProfile(json: string): Profile {
  return v.parse(savedProfile, JSON.parse(json));
}

export function toProfile(
  { tool, event, frequency }: Pick<Profile, 'tool' | 'event' | 'frequency'>,
  { calls, stacks }: { calls: ChosenCalls; stacks: Stacks },
): Profile {
  const functions = hotFunctions(stacks).map((each) => ({ ...each, name: labelOf(each) }));
  return { tool, event, frequency, calls: calls.chosen.length, samples: totalOf(stacks).samples, functions };
}

/** Compares samples per call if both profiles were sampled in the same way, and otherwise compares shares. */
export function contrasted(here: Profile, there: Profile): Contrasted {
  const areAlike = here.tool === there.tool && here.event === there.event && here.frequency === there.frequency;
  const ratio = there.samples / there.calls / (here.samples / here.calls);
  const isByCall = areAlike && Number.isFinite(ratio);
  const sampled = ({ samples, calls }: Profile, share: number): Sampled => ({
    samples: Math.round(share * samples),
    amount: share * samples,
    calls: isByCall ? calls : samples,
  });
  const rows = new Map<string, FunctionContrast>();
  const rowOf = (name: string): FunctionContrast =>
    getOrAdd(rows, name, () => ({ name, self: 0, otherSelf: 0, excess: 0, isHotter: false }));
  for (const { name, self } of there.functions) if (self > 0) rowOf(name).otherSelf += self;
  for (const { name, self } of here.functions) if (self > 0) rowOf(name).self += self;
  for (const row of rows.values()) {
    row.excess = row.self - (isByCall ? ratio : 1) * row.otherSelf;
    row.isHotter = isClearlyMore(sampled(here, row.self), sampled(there, row.otherSelf));
  }
  return {
    calls: there.calls,
    samples: there.samples,
    functions: [...rows.values()].sort((a, b) => b.excess - a.excess),
  };
}

export function fewSamples(samples: number, when: 'predicted' | 'taken'): Warning[] {
  const message = `Only ${counted(samples, 'sample')} ${when}, which is too few to rank functions. Raise --runs or --frequency, choose more frames, or replay the frame.`;
  return samples < ENOUGH_SAMPLES ? [{ code: 'few-samples', message }] : [];
}

export function framesThatRan(
  list: FrameRange[],
  { chosen, others, unfinished }: ChosenCalls,
): Pick<FocusResult, 'frames' | 'neverRan' | 'warnings'> {
  const frames = framesOf(chosen);
  const missing = neverRan(list, frames);
  const shown = missing.length > 20 ? `${missing.slice(0, 20).join()} and more` : missing.join();
  let advice = "Check the ids against this program's recording";
  if (chosen.length + others.length === 0) advice = 'No such scope was called: check --scope';
  if (unfinished > 0)
    advice = `${counted(unfinished, 'call')} began and never ended, so they may be among those. The last next() needs an end() too`;
  const message = `These chosen frames never ran: ${shown}. ${advice}.`;
  return { frames, neverRan: missing, warnings: missing.length > 0 ? [{ code: 'frames-never-ran', message }] : [] };
}

/** Warns if the frames that were slowest in a recording, where they took `recordedNs`, were not slow this time. */
export function notSlowAgain({ chosen, others }: ChosenCalls, recordedNs: number): Warning[] {
  const times = others.map(({ elapsed }) => elapsed).sort((a, b) => a - b);
  const [chosenNs, ordinaryNs] = [totalTime(chosen), chosen.length * times[times.length >> 1]];
  const isNearerOrdinary = chosenNs / ordinaryNs < recordedNs / chosenNs;
  const message = `The chosen frames were not slow this time: they took ${Math.round((100 * chosenNs) / recordedNs)}% of their recorded time. So this profile does not show what slowed them, which may hit other frames in each run.`;
  return chosenNs < MUCH_FASTER * recordedNs && isNearerOrdinary ? [{ code: 'not-slow-again', message }] : [];
}

/** `isMapped` says that every recorded process wrote a map of its JavaScript. */
export function missingNames(stacks: Stacks, isMapped: boolean): Warning[] {
  const noMap = `have no name, because V8 wrote no map of its code. A script or an .npmrc that sets NODE_OPTIONS replaces ours. Add to it, as in NODE_OPTIONS="$NODE_OPTIONS --your-flag", or give node --perf-basic-prof --interpreted-frames-native-stack.`;
  const leaves = weighBy(stacks, (stack) => [leafOf(stack)]);
  return namelessWarnings(leaves, totalOf(stacks).amount, isMapped ? undefined : noMap);
}
