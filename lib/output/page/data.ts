// What the page's script is given. `embedded.ts` packs it, and `browser/unpack.ts` makes it whole again.
import type { Waterfall } from '../../analysis/paths/waterfall.js';
import type { Component } from '../../analysis/stacks/components.js';
import type { FrameKey } from '../../analysis/stacks/focus.js';

export type { FrameKey };

/** Ids can repeat, so a table says what else it knows of the call that it means. */
export interface CallHints {
  run?: number;
  thread?: string;
  start?: number | null;
  /** A metric's name, and its value on the last side. */
  figure?: [string, number];
}

/** The values that together identify one call. */
export type CallKey = [run: number, frame: FrameKey, start: number | null, elapsed: number | null];

/** What a click on a cell or a finding shows. */
export type Link =
  | ({ to: 'frame'; track: string; frame: FrameKey } & CallHints)
  | { to: 'frames'; track: string; frames: FrameKey[] }
  | { to: 'calls'; track: string; calls: CallKey[] }
  | { to: 'function'; name: string }
  | { to: 'section'; name: string };

export type PageComponent = Pick<Component, 'name' | 'kind'>;

/** The name of a colour in page.css, or a component, whose colour the page's script chooses. */
export type Paint = string | PageComponent;

export interface FlameNode {
  name: string;
  /** An index into its graph's `components`. */
  component: number;
  /** The value includes the callees. */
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
  /** The tree that begins at the user's code, with Node's rows folded away. */
  folded: FlameTree;
  /** Absent if there was nothing to fold. */
  unfolded?: FlameTree;
  components: PageComponent[];
  unit: 'time' | 'samples' | 'bytes';
  /** Says what the values rest on. */
  source: string;
  /** The profile that a differential graph is compared with, and whether the values are per call or per run. */
  against?: { name: string; per: 'call' | 'run' };
}

export interface Metric {
  name: string;
  /** One column for each side. */
  sides: Float64Array[];
  /** Each side's times in the pass that counted this metric, if that was not the first pass. */
  ownElapsed?: Float64Array[];
  /** Only a report has this, and not a comparison. */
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
  /** The call has steps, but the page had no room for them. */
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

/** Facts about all frames, for a track that holds only some of them. */
export interface OutlineFacts {
  /** Tells the user which frames the outline has. */
  sentence: string;
  calls: number;
  /** The times of all calls that did not fail. */
  histogram: Histogram;
  hasFailures: boolean;
}

/** The frames of one scope or journey. A report orders them by time, and a comparison by id. */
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
  /** The first metric is the time. */
  metrics: Metric[];
  parts: Part[];
  budgetNs?: number;
  /** Only a journey has steps. The track's own `thread` is then that of the first step. */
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
  /** For a journey, each of the slowest frames that queued behind another. */
  queued?: { run: number; frame: FrameKey; behind: FrameKey }[];
  /** By row, for the longest calls. */
  details?: Partial<Record<number, Detail>>;
  /** By row. Absent without stacks. */
  flames?: Partial<Record<number, Flame>>;
  /** The text to show for a frame without a flame graph. */
  whyNoFlame?: string;
}

export interface PageThread {
  /** The thread's name in the report's data, which `CallHints.thread` is matched against. */
  label: string;
  title: string;
  run: number;
  pid?: number | null;
  tid?: number | null;
}

export interface Surroundings {
  threads: PageThread[];
  /** Stalls of an event loop, and garbage collections. */
  holdups: (Spans & { name: string; color: string })[];
}

export interface TimeChart {
  title: string;
  unit: 'share' | 'bytes' | 'count';
  /** If true, the two lines are each step's least and greatest value. Otherwise the lines are stacked. */
  isRange?: boolean;
  /** A step in which nothing was recorded has NaN. */
  lines: { name: string; color: Paint; values: Float64Array; isTerm?: boolean }[];
  /** The vertical axis reaches at least this value. */
  top?: number;
  /** The video's timecode at the start of each step. */
  timecodes?: (string | null)[];
}

/** One run, cut into steps, and the charts that share them. */
export interface OverTime {
  run: number;
  starts: Float64Array;
  ends: Float64Array;
  charts: TimeChart[];
  /** The stretches of time in which each finding applies, with the finding's number. */
  findings?: { number: number; during: [sinceNs: number, untilNs: number][] }[];
}

/** What stands in JSON for a column, or for a large value: its bytes, deflated, in base64. */
export interface Packed {
  /** A column's doubles have their first bytes together, then their second, and so on. */
  packed: 'column' | 'json';
  base64: string;
}
