// Whether two profiles really differ.
import type { Weight } from './stacks.js';

// A difference counts if it is this many times the error that comes from sampling.
const LEAST_ERRORS = 3;
// One or two samples can fall anywhere.
const LEAST_SAMPLES = 3;

export type Sampled = Weight & { calls: number };

/** Whether the cost of a mean call differs by more than the luck of where the samples fell. */
export function exceedsSampling(one: Sampled, other: Sampled): boolean {
  const dearer = one.amount / one.calls > other.amount / other.calls ? one : other;
  if (dearer.samples < LEAST_SAMPLES) return false;
  const error = (one.amount + other.amount) / Math.sqrt((one.samples + other.samples) * one.calls * other.calls);
  return Math.abs(one.amount / one.calls - other.amount / other.calls) > LEAST_ERRORS * error;
}

/** A stricter test, for ranking: the excess must also be well above the error of `one`, which is √n for n samples. */
export function isClearlyMore(one: Sampled, other: Sampled): boolean {
  const excess = one.amount / one.calls - other.amount / other.calls;
  return exceedsSampling(one, other) && excess > (LEAST_ERRORS * one.amount) / one.calls / Math.sqrt(one.samples);
}
