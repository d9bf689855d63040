import * as v from 'valibot';
import { getOrAdd } from '../../base/collections.js';
import type { Warning } from '../../base/warnings.js';
import { counted } from '../../base/words.js';
import { type FrameRange, sortedFrames } from '../../protocol/frame-list.js';
import { labelOf } from '../../symbols/functions.js';
import { type Call, type FrameKey, neverRan, totalTime } from './focus.js';
import { namelessShares, strippedWarning } from './stacks-report.js';
import { type HotFunction, hotFunctions, type Stacks, totalOf } from './stacks.js';

// With fewer, a share of 10% is uncertain by half of itself.
const ENOUGH_SAMPLES = 150;
const MUCH_FASTER = 0.6;

export interface Profile {
  tool: string;
  event: string;
  frequency: number;
  /** The chosen frames' calls, in all runs. */
  calls: number;
  samples: number;
  /** A name has its place in it, as in `denoise (main.ts:38)`. */
  functions: HotFunction[];
}

export interface Contrast {
  name: string;
  self: number;
  otherSelf: number;
  /** By how much it costs more here, as a share of all the samples here. Negative if it costs less. */
  excess: number;
}

export interface Contrasted {
  calls: number;
  samples: number;
  /** Those that are hotter here come first. */
  functions: Contrast[];
}

export interface FocusResult extends Profile {
  frames: FrameKey[];
  /** Parts of the list in which no frame ran. */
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
  calls: Call[],
  stacks: Stacks,
): Profile {
  return {
    tool,
    event,
    frequency,
    calls: calls.filter(({ isChosen }) => isChosen).length,
    samples: totalOf(stacks).samples,
    functions: hotFunctions(stacks).map((each) => ({ ...each, name: labelOf(each) })),
  };
}

/** Functions by how much hotter they are here. `weight` is how many samples a call took there, for one here. */
function contrast(here: HotFunction[], there: HotFunction[], weight: number): Contrast[] {
  const rows = new Map<string, Omit<Contrast, 'excess'>>();
  const rowOf = (name: string): Omit<Contrast, 'excess'> =>
    getOrAdd(rows, name, () => ({ name, self: 0, otherSelf: 0 }));
  for (const { name, self } of there) rowOf(name).otherSelf += self;
  for (const { name, self } of here) rowOf(name).self += self;
  return [...rows.values()]
    .filter(({ self, otherSelf }) => self + otherSelf > 0)
    .map((row) => ({ ...row, excess: row.self - weight * row.otherSelf }))
    .sort((a, b) => b.excess - a.excess);
}

/** By samples a call if both were sampled alike, and otherwise by share. */
export function contrasted(here: Profile, there: Profile): Contrasted {
  const areAlike = here.tool === there.tool && here.event === there.event && here.frequency === there.frequency;
  const weight = there.samples / there.calls / (here.samples / here.calls);
  return {
    calls: there.calls,
    samples: there.samples,
    functions: contrast(here.functions, there.functions, areAlike && Number.isFinite(weight) ? weight : 1),
  };
}

export function fewSamples(samples: number, when: 'predicted' | 'taken'): Warning[] {
  if (samples >= ENOUGH_SAMPLES) return [];
  return [
    {
      code: 'few-samples',
      message: `Only ${counted(samples, 'sample')} ${when}, which is too few to rank functions. Raise --runs or --frequency, choose more frames, or replay the frame.`,
    },
  ];
}

export function framesThatRan(
  list: FrameRange[],
  calls: Call[],
  unfinished: number,
): Pick<FocusResult, 'frames' | 'neverRan' | 'warnings'> {
  const frames = sortedFrames(calls.filter(({ isChosen }) => isChosen).map(({ key }) => key));
  const missing = neverRan(list, frames);
  const shown = missing.length > 20 ? `${missing.slice(0, 20).join()} and more` : missing.join();
  let advice =
    calls.length === 0 ? 'No such scope was called: check --scope' : "Check the ids against this program's recording";
  if (unfinished > 0)
    advice = `${counted(unfinished, 'call')} began and never ended, so they may be among those. The last next() needs an end() too`;
  return {
    frames,
    neverRan: missing,
    warnings:
      missing.length > 0
        ? [{ code: 'frames-never-ran', message: `These chosen frames never ran: ${shown}. ${advice}.` }]
        : [],
  };
}

/** For frames that were chosen as the slowest of a recording, in which they took `recordedNs`. */
export function notSlowAgain(calls: Call[], recordedNs: number): Warning[] {
  const [chosen, others] = [true, false].map((wanted) => calls.filter(({ isChosen }) => isChosen === wanted));
  const times = others.map(({ startNs, endNs }) => endNs - startNs).sort((a, b) => a - b);
  const [chosenNs, ordinaryNs] = [totalTime(chosen), chosen.length * times[times.length >> 1]];
  const isNearerOrdinary = chosenNs / ordinaryNs < recordedNs / chosenNs;
  if (!(chosenNs < MUCH_FASTER * recordedNs && isNearerOrdinary)) return [];
  return [
    {
      code: 'not-slow-again',
      message: `The chosen frames were not slow this time: they took ${Math.round((100 * chosenNs) / recordedNs)}% of their recorded time. So this profile does not show what slowed them, which may hit other frames in each run.`,
    },
  ];
}

/** `unmapped` is how many of the recorded processes wrote no map of their JavaScript. */
export function missingNames(stacks: Stacks, unmapped: number): Warning[] {
  return namelessShares(stacks).flatMap(([module, percent]): Warning[] => {
    if (module) return [strippedWarning(module, percent)];
    const message = `${percent}% of the samples have no name, because V8 wrote no map of its code. A script or an .npmrc that sets NODE_OPTIONS replaces ours. Add to it, as in NODE_OPTIONS="$NODE_OPTIONS --your-flag", or give node --perf-basic-prof --interpreted-frames-native-stack.`;
    return unmapped > 0 ? [{ code: 'no-symbols', message }] : [];
  });
}
