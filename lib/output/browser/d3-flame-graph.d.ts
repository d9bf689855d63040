// The library ships no types. These are the parts that the page uses.
declare module 'd3-flame-graph' {
  export interface Box<Data> {
    data: Data;
    parent: Box<Data> | null;
    children?: Box<Data>[];
    depth: number;
    /** From the box itself up to the root. */
    ancestors(): Box<Data>[];
    descendants(): Box<Data>[];
  }

  export interface Tooltip<Data> {
    (): void;
    show(event: MouseEvent, box: Box<Data>): void;
    hide(): void;
  }

  export interface Graph<Data> {
    (selection: unknown): void;
    width(pixels: number): this;
    cellHeight(pixels: number): this;
    minFrameSize(pixels: number): this;
    inverted(isInverted: boolean): this;
    resetHeightOnZoom(resets: boolean): this;
    transitionDuration(ms: number): this;
    tooltip(tooltip: Tooltip<Data>): this;
    onClick(listener: (box: Box<Data>) => void): this;
    setColorMapper(colorOf: (box: Box<Data>) => string): this;
    zoomTo(box: Box<Data>): void;
    update(): this;
  }

  export default function flamegraph<Data>(): Graph<Data>;
}
