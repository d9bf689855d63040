// Runs long work a little at a time, so that the event loop keeps turning.

/** Each step says how much it did. A unit is about a microsecond's work. */
export type Work = Iterator<number, void>;

// Small work is done at once, whatever the clock says.
const SLICE = { leastUnits: 100, ms: 0.5 };

/** Works through its jobs in order. */
export class Slices {
  readonly #jobs: { work: Work; done: () => void; fail: (error: unknown) => void }[] = [];
  #cancel: (() => void) | undefined;

  /** `later` calls back once the loop has turned, and returns a way to cancel that. */
  constructor(
    readonly later: (callback: () => void) => () => void,
    readonly nowMs: () => number,
  ) {}

  get isIdle(): boolean {
    return this.#jobs.length === 0;
  }

  /** Its first slice runs now, unless others are ahead of it. */
  add(work: Work): Promise<void> {
    return new Promise((done, fail) => {
      if (this.#jobs.push({ work, done, fail }) === 1) this.#run(SLICE.ms);
    });
  }

  finishNow(): void {
    this.#cancel?.();
    this.#run(Infinity);
  }

  #run(mostMs: number): void {
    this.#cancel = undefined;
    const endMs = this.nowMs() + mostMs;
    for (let units = 0; this.#jobs.length > 0;) {
      if (units >= SLICE.leastUnits && this.nowMs() >= endMs) {
        this.#cancel = this.later(() => this.#run(SLICE.ms));
        return;
      }
      try {
        const step = this.#jobs[0].work.next();
        if (step.done) this.#jobs.shift()?.done();
        else units += step.value;
      } catch (error) {
        this.#jobs.shift()?.fail(error);
      }
    }
  }
}
