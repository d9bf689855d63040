// What makes a budget or a journey valid, whether a program declares it or a reader is given it.
import { checkNames, invalid, shown } from '../base/checks.js';

export const MAX_STEPS = 32;

export function checkBudget(value: unknown, what: string): asserts value is number {
  if (typeof value !== 'number' || !(value > 0 && Number.isFinite(value * 1e6)))
    throw invalid(`${what} must be a number of milliseconds above 0, not ${shown(value)}.`);
}

export function checkSteps(value: unknown, what: string): asserts value is readonly string[] {
  checkNames(value, what, MAX_STEPS);
  if (value.length < 2) throw invalid(`${what} must name at least two scopes, in the order that a frame meets them.`);
}
