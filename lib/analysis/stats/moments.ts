// The sums from which Pearson's r follows, kept apart for groups of rows so that any set of groups can be asked.
import { inChunks } from '../../base/chunks.js';

// A group's cells. Its sums are measured from its first pair, so that a constant column gives exactly 0, and
// large values lose no digits.
const COUNT = 0;
const ORIGIN_X = 1;
const ORIGIN_Y = 2;
const SUM_X = 3;
const SUM_Y = 4;
const SUM_XX = 5;
const SUM_YY = 6;
const SUM_XY = 7;
const CELLS = 8;

/** A group, and the share of its rows that counts. */
export type WeightedGroup = [group: number, weight: number];

/** Some of a column's rows, and the group of each. */
export interface GroupedRows {
  rows: Uint32Array;
  groups: Uint32Array;
  /** Above every group's number. */
  groupCount: number;
}

/** The group that every row is in, beside any of its own. */
export const ALL_ROWS = 0;

/** Rows that lack a value are left out. */
export class GroupedMoments {
  #cells = new Float64Array(CELLS);

  add(xs: Float64Array, ys: Float64Array, grouped: GroupedRows): void {
    if (this.#cells.length < CELLS * grouped.groupCount) {
      const larger = new Float64Array(CELLS * Math.ceil(1.25 * grouped.groupCount));
      larger.set(this.#cells);
      this.#cells = larger;
    }
    inChunks(xs.length, (from, to) => this.#addToAll(xs, ys, from, to));
    inChunks(grouped.rows.length, (from, to) => this.#addToGroups(xs, ys, grouped, from, to));
  }

  #addToAll(xs: Float64Array, ys: Float64Array, from: number, to: number): void {
    const cells = this.#cells;
    for (let row = from; row < to && cells[COUNT] === 0; row++) {
      if (Number.isNaN(xs[row] + ys[row])) continue;
      cells[ORIGIN_X] = xs[row];
      cells[ORIGIN_Y] = ys[row];
      break;
    }
    const originX = cells[ORIGIN_X];
    const originY = cells[ORIGIN_Y];
    let count = 0;
    let sumX = 0;
    let sumY = 0;
    let sumXX = 0;
    let sumYY = 0;
    let sumXY = 0;
    for (let row = from; row < to; row++) {
      const x = xs[row] - originX;
      const y = ys[row] - originY;
      if (Number.isNaN(x + y)) continue;
      count++;
      sumX += x;
      sumY += y;
      sumXX += x * x;
      sumYY += y * y;
      sumXY += x * y;
    }
    cells[COUNT] += count;
    cells[SUM_X] += sumX;
    cells[SUM_Y] += sumY;
    cells[SUM_XX] += sumXX;
    cells[SUM_YY] += sumYY;
    cells[SUM_XY] += sumXY;
  }

  #addToGroups(xs: Float64Array, ys: Float64Array, { rows, groups }: GroupedRows, from: number, to: number): void {
    const cells = this.#cells;
    for (let index = from; index < to; index++) {
      const row = rows[index];
      if (Number.isNaN(xs[row] + ys[row])) continue;
      const at = CELLS * groups[index];
      if (cells[at + COUNT]++ === 0) {
        cells[at + ORIGIN_X] = xs[row];
        cells[at + ORIGIN_Y] = ys[row];
      }
      const x = xs[row] - cells[at + ORIGIN_X];
      const y = ys[row] - cells[at + ORIGIN_Y];
      cells[at + SUM_X] += x;
      cells[at + SUM_Y] += y;
      cells[at + SUM_XX] += x * x;
      cells[at + SUM_YY] += y * y;
      cells[at + SUM_XY] += x * y;
    }
  }

  /** Null where a column is constant, or has under two values. */
  pearson(groups: WeightedGroup[]): number | null {
    let [count, originX, originY, meanX, meanY, squaresX, squaresY, products] = [0, 0, 0, 0, 0, 0, 0, 0];
    for (const [group, weight] of groups) {
      const cell = (index: number): number => this.#cells[CELLS * group + index];
      const rows = cell(COUNT);
      if (!(rows > 0)) continue;
      if (count === 0) [originX, originY] = [cell(ORIGIN_X), cell(ORIGIN_Y)];
      const stepX = cell(ORIGIN_X) - originX + cell(SUM_X) / rows - meanX;
      const stepY = cell(ORIGIN_Y) - originY + cell(SUM_Y) / rows - meanY;
      const share = (weight * rows) / (count + weight * rows);
      squaresX += weight * (cell(SUM_XX) - cell(SUM_X) ** 2 / rows) + stepX * stepX * count * share;
      squaresY += weight * (cell(SUM_YY) - cell(SUM_Y) ** 2 / rows) + stepY * stepY * count * share;
      products += weight * (cell(SUM_XY) - (cell(SUM_X) * cell(SUM_Y)) / rows) + stepX * stepY * count * share;
      meanX += stepX * share;
      meanY += stepY * share;
      count += weight * rows;
    }
    const r = products / (Math.sqrt(squaresX) * Math.sqrt(squaresY));
    return Number.isFinite(r) ? Math.max(-1, Math.min(1, r)) : null;
  }
}
