const CHUNK_ROWS = 2048;

/**
 * Visits a long column's rows a chunk at a time. V8 compiles a small function that is called often sooner and
 * better than one long loop, and short sums round less.
 */
export function inChunks(length: number, visit: (from: number, to: number) => void): void {
  for (let from = 0; from < length; from += CHUNK_ROWS) visit(from, Math.min(from + CHUNK_ROWS, length));
}
