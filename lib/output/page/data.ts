// What the page's script is given. `embedded.ts` packs it, and `browser/unpack.ts` makes it whole again.
import type { Waterfall } from '../../analysis/paths/waterfall.js';

export type FrameKey = number | string;

/** Ids can repeat, so a table says what else it knows of the call that it means. */
export interface CallHints {
  run?: number;
  thread?: string;
  start?: number | null;
  /** A metric's name, and its value on the last side. */
  figure?: [string, number];
}

/** All that tells one call from the others. */
export type CallKey = [run: number, frame: FrameKey, start: number | null, elapsed: number | null];

/** What a click on a cell or a finding shows. */
export type Link =
  | ({ to: 'frame'; track: string; frame: FrameKey } & CallHints)
  | { to: 'frames'; track: string; frames: FrameKey[] }
  | { to: 'calls'; track: string; calls: CallKey[] }
  | { to: 'function'; name: string }
  | { to: 'section'; name: string };

export interface FlameNode {
  name: string;
  /** An index into its graph's `components`. */
  component: number;
  /** With its callees. */
  value: number;
  /** In a differential graph, the same path's value in the other profile. */
  other?: number;
  /** Sampling cannot explain the difference between the two. */
  isChanged?: boolean;
  children: FlameNode[];
}

export interface FlameTree {
  root: FlameNode;
  /** The true value of each function that is folded away or too small to draw in some of its stacks. */
  partlyDrawn: [name: string, value: number][];
  /** Says what was left out, if anything was. */
  omitted?: string;
}

export interface Flame {
  title: string;
  /** It begins at the user's code, and Node's rows are folded. */
  folded: FlameTree;
  /** Absent if there was nothing to fold. */
  unfolded?: FlameTree;
  components: { name: string; color: string }[];
  unit: 'time' | 'samples' | 'bytes';
  /** Says what the values rest on. */
  source: string;
  /** What a differential graph is held against, and whether its values are those of a mean call or a mean run. */
  against?: { name: string; per: 'call' | 'run' };
}

export interface Metric {
  name: string;
  /** One column for each side. */
  sides: Float64Array[];
  /** The time of the pass that counted it, for each side, if that was not the first. */
  ownElapsed?: Float64Array[];
  /** In a report. */
  median?: number;
  r: number | null;
  isEstimate: boolean;
}

/** A cause, or a journey's step or wait. A frame's parts add up to its time. */
export interface Part {
  name: string;
  /** The name of a colour in page.css. */
  color: string;
  isFaint?: boolean;
  isEstimate?: boolean;
  sides: Float64Array[];
}

const STEP_COLORS = 5;

/** The colour in page.css of a journey's step. */
export const stepColor = (step: number): string => `step-${step % STEP_COLORS}`;

/** Stretches of time on threads. */
export interface Spans {
  /** Indexes into `Surroundings.threads`. */
  thread: Float64Array;
  start: Float64Array;
  elapsed: Float64Array;
}

export interface Detail {
  labels: [name: string, text: string][];
  waterfall?: Waterfall;
  /** It has steps, and the page had no room for them. */
  isCut?: boolean;
}

/** A label by which frames can be filtered and coloured. */
export interface LabelColumn {
  name: string;
  /** The most frequent first. */
  texts: string[];
  /** By row: an index into `texts`, or NaN for none of them. */
  codes: Float64Array;
}

/** Bin `n` begins at 10 to the power of `start + n * step` nanoseconds. */
export interface Histogram {
  start: number;
  step: number;
  /** The counts of each side. */
  sides: Float64Array[];
}

/** What a track that has only some of its frames knows of them all. */
export interface OutlineFacts {
  /** Says which it has. */
  sentence: string;
  calls: number;
  /** Of those that did not fail. */
  histogram: Histogram;
  hasFailures: boolean;
}

/** The frames of one scope or journey. A report has its calls in order of time, and a comparison its frames in order of id. */
export interface Track {
  name: string;
  /** Says what one bar is. */
  caption: string;
  outline?: OutlineFacts;
  sideNames: string[];
  frame: Float64Array;
  frameRest?: Float64Array;
  thread: Float64Array;
  start?: Float64Array;
  /** The first is the time. */
  metrics: Metric[];
  parts: Part[];
  budgetNs?: number;
  /** Of a journey. `thread` is that of its first step. */
  steps?: (Spans & { name: string })[];
  /** Of a comparison: each side's times in each run. */
  runTimes?: { run: number; times: Float64Array }[][];
  /** Where each run begins, if there are several. */
  runStarts?: { run: number; row: number }[];
  /** Of spans: each one's index in its scope and thread, by which a link names it. */
  index?: Float64Array;
  /** Of a video or a sound: each frame's place in it. */
  mediaMs?: Float64Array;
  labels?: LabelColumn[];
  /** Of a journey: those of its slowest frames that queued behind another. */
  queued?: { run: number; frame: FrameKey; behind: FrameKey }[];
  /** By row, for the longest calls. */
  details?: Partial<Record<number, Detail>>;
  /** By row. Absent without stacks. */
  flames?: Partial<Record<number, Flame>>;
  /** Why a frame may have none. */
  whyNoFlame?: string;
}

export interface PageThread {
  /** As the tables' data has it. */
  label: string;
  title: string;
  run: number;
  pid?: number | null;
  tid?: number | null;
}

export interface Surroundings {
  threads: PageThread[];
  /** Stalls and collections. */
  holdups: (Spans & { name: string; color: string })[];
}

export interface TimeChart {
  title: string;
  unit: 'share' | 'bytes' | 'count';
  /** Its two lines are the least and the greatest of each step. Otherwise the lines are stacked. */
  isRange?: boolean;
  /** `color` is a CSS colour, or the name of one in page.css. A step in which nothing was recorded has NaN. */
  lines: { name: string; color: string; values: Float64Array; isTerm?: boolean }[];
  /** The axis reaches at least so far. */
  top?: number;
  /** For each step, where the video stood as it began. */
  timecodes?: (string | null)[];
}

/** One run, cut into steps, and the charts that share them. */
export interface OverTime {
  run: number;
  starts: Float64Array;
  ends: Float64Array;
  charts: TimeChart[];
  /** Where each finding holds, by its number. */
  findings?: { number: number; during: [sinceNs: number, untilNs: number][] }[];
}

/** What stands in JSON for a column, or for a large value: its bytes, deflated, in base64. */
export interface Packed {
  /** A column's doubles have their first bytes together, then their second, and so on. */
  packed: 'column' | 'json';
  base64: string;
}
