// Sorts numbers into bins that are at most 0.1% wide, by the leading bits of their doubles.

const SLOT_BITS = 10;
const SLOTS = 1 << SLOT_BITS;
// One for each sign and exponent.
const OCTAVES = 4096;
const FIRST_NEGATIVE = OCTAVES / 2;

/** Word `2 * row + 1` holds a value's sign, its exponent and the first 20 bits of its fraction. */
export function wordsOf(values: Float64Array): Int32Array {
  return new Int32Array(values.buffer, values.byteOffset, 2 * values.length);
}

/** A value's bin, or a negative number if its octave has no page yet. `pages` is `Bins.pages`, passed in for speed. */
export function findBin(pages: Uint16Array, highWord: number): number {
  return ((pages[highWord >>> 20] - 1) << SLOT_BITS) | ((highWord >>> SLOT_BITS) & (SLOTS - 1));
}

/** Not 0 if the value lies beyond its bin's edge. */
export function bitsBeyondEdge(highWord: number, lowWord: number): number {
  return (highWord & (SLOTS - 1)) | lowWord;
}

/** A number for each bin, all 0 at first. Only the octaves that are met take memory. */
export class Bins {
  /** The place of each octave's bins in `cells`, from 1. */
  readonly pages = new Uint16Array(OCTAVES);
  /** By bin. It is replaced when a page is added. */
  cells = new Float64Array(0);
  readonly #octaves: number[] = [];

  /** Adds the page of the value's octave, and returns its bin. */
  addPage(highWord: number): number {
    const pages = (this.pages[highWord >>> 20] = this.#octaves.push(highWord >>> 20));
    if (pages * SLOTS > this.cells.length) {
      const larger = new Float64Array(Math.ceil(1.25 * pages) * SLOTS);
      larger.set(this.cells);
      this.cells = larger;
    }
    return findBin(this.pages, highWord);
  }

  /** The bins whose cell is not 0, from the least values to the greatest. That of NaN is left out. */
  ascending(): number[] {
    const rankOf = (octave: number): number => (octave >= FIRST_NEGATIVE ? FIRST_NEGATIVE - 1 - octave : octave);
    const bins: number[] = [];
    for (const octave of this.#octaves.toSorted((a, b) => rankOf(a) - rankOf(b))) {
      const first = (this.pages[octave] - 1) * SLOTS;
      // The last octave holds infinity in its first bin, and NaN in the others.
      const isLastOctave = octave % FIRST_NEGATIVE === FIRST_NEGATIVE - 1;
      for (let step = 0; step < SLOTS; step++) {
        const bin = first + (octave >= FIRST_NEGATIVE ? SLOTS - 1 - step : step);
        if (this.cells[bin] !== 0 && !(isLastOctave && (bin & (SLOTS - 1)) !== 0)) bins.push(bin);
      }
    }
    return bins;
  }

  /** The bin's value that is nearest to 0. A whole number up to 2,048 is its bin's edge. */
  edgeOf(bin: number): number {
    const edge = new Float64Array(1);
    wordsOf(edge)[1] = (this.#octaves[bin >>> SLOT_BITS] << 20) | ((bin & (SLOTS - 1)) << SLOT_BITS);
    return edge[0];
  }
}
