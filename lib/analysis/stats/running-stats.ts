// The count, sum, spread and extremes of values that come a column at a time.

export class RunningStats {
  count = 0;
  /** The sum of the squared distances from the mean. */
  squares = 0;
  min = Infinity;
  max = -Infinity;
  #total = 0;
  // What the additions have rounded away.
  #lost = 0;

  get total(): number {
    return this.#total + this.#lost;
  }

  /** Takes a short stretch, in which NaN is a missing value. Returns whether any two of its rows differ. */
  add(values: Float64Array, from: number, to: number): boolean {
    let first = from;
    while (first < to && Number.isNaN(values[first])) first++;
    if (first === to) return false;
    // Values are measured from the first, so that large ones lose no digits when they are squared.
    const origin = values[first];
    let missing = 0;
    let distances = 0;
    let squares = 0;
    let min = origin;
    let max = origin;
    for (let row = first; row < to; row++) {
      const value = values[row];
      if (!(value >= min && value <= max)) {
        if (value < min) min = value;
        else if (value > max) max = value;
        else {
          missing++;
          continue;
        }
      }
      distances += value - origin;
      squares += (value - origin) * (value - origin);
    }
    const count = to - first - missing;
    this.#merge(count, count * origin + distances, squares - (distances * distances) / count);
    this.min = Math.min(this.min, min);
    this.max = Math.max(this.max, max);
    return min < max || count < to - from;
  }

  /** Chan's formula joins the squares of two samples. */
  #merge(count: number, total: number, squares: number): void {
    const step = this.count === 0 ? 0 : total / count - this.total / this.count;
    this.squares += squares + (step * step * count * this.count) / (count + this.count);
    this.count += count;
    const next = this.#total + total;
    const added = next - this.#total;
    this.#lost += this.#total - (next - added) + (total - added);
    this.#total = next;
  }
}
