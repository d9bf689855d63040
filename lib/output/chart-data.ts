// What the page's charts are given.

/** Doubles, with their first bytes together, then their second and so on, deflated, in base64. */
export type Packed = string;

export interface ChartMetric<Column> {
  name: string;
  /** One column for each side. */
  sides: Column[];
  /** The time of the pass that counted it, for each side, if that was not the first. */
  ownElapsed?: Column[];
  r: number | null;
  isEstimate: boolean;
}

/** Frames are in the order of their keys, and the first metric is the elapsed time. */
export interface ChartData<Column = Packed> {
  sideNames: string[];
  frame: Column;
  frameRest?: Column;
  thread: Column;
  threadNames: readonly string[];
  metrics: ChartMetric<Column>[];
}
