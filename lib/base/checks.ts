import { FramescopeError } from './errors.js';
import { requireLazily } from './package.js';

const MAX_NAME_LENGTH = 256;

export function invalid(message: string): FramescopeError {
  return new FramescopeError('invalid-argument', message);
}

/** A value as an error message shows it. */
export function shown(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value.length > 80 ? `${value.slice(0, 80)}…` : value);
  if (typeof value === 'function') return 'a function';
  if (typeof value === 'object' && value !== null) return Array.isArray(value) ? 'an array' : 'an object';
  return String(value);
}

/** ` Did you mean "x"?` for the nearest candidate. */
export function suggestion(word: string, candidates: readonly string[]): string {
  if (candidates.length === 0) return '';
  try {
    const { closest } = requireLazily('fastest-levenshtein') as typeof import('fastest-levenshtein');
    const lowered = candidates.map((candidate) => candidate.toLowerCase());
    const nearest = closest(word.slice(0, MAX_NAME_LENGTH).toLowerCase(), lowered);
    return ` Did you mean ${shown(candidates[lowered.indexOf(nearest)])}?`;
  } catch {
    return ''; // inside a bundle, our dependencies are out of reach
  }
}

export function checkName(value: unknown, what: string): asserts value is string {
  if (typeof value !== 'string' || value === '')
    throw invalid(`${what} must be a non-empty string, not ${shown(value)}.`);
  if (value.includes('\0')) throw invalid(`${what} must not hold a NUL character.`);
  if (value.length > MAX_NAME_LENGTH) {
    throw new FramescopeError(
      'limit-exceeded',
      `${what} has ${value.length} characters. Shorten it to ${MAX_NAME_LENGTH}.`,
    );
  }
}

export function checkNames(value: unknown, what: string, limit: number): asserts value is readonly string[] {
  if (!Array.isArray(value)) throw invalid(`${what} must be an array of names, not ${shown(value)}.`);
  if (value.length > limit)
    throw new FramescopeError('limit-exceeded', `${what} has ${value.length} names. Keep at most ${limit}.`);
  for (const [index, name] of value.entries()) {
    checkName(name, `Each name in ${what}`);
    if (value.indexOf(name) !== index) throw invalid(`${what} has ${shown(name)} twice. Remove one.`);
  }
}

/** Refuses unknown keys, so that a misspelt option is not silently ignored. */
export function checkOptions(value: unknown, known: readonly string[], owner: string): void {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    throw invalid(`The options of ${owner} must be an object, not ${shown(value)}.`);
  }
  for (const key of Object.keys(value)) {
    if (!known.includes(key)) throw invalid(`${owner} has no option ${shown(key)}.${suggestion(key, known)}`);
  }
}

export function checkChoice<T extends string>(value: unknown, choices: readonly T[], what: string): asserts value is T {
  if (!choices.includes(value as T))
    throw invalid(`${what} must be one of ${choices.join(', ')}, not ${shown(value)}.`);
}

export function checkInteger(value: unknown, min: number, max: number, what: string): asserts value is number {
  if (typeof value !== 'number' || !Number.isInteger(value) || value < min || value > max) {
    throw invalid(`${what} must be a whole number from ${min} to ${max}, not ${shown(value)}.`);
  }
}

export function checkFunction(value: unknown, what: string): asserts value is (...args: never[]) => unknown {
  if (typeof value !== 'function') throw invalid(`${what} must be a function, not ${shown(value)}.`);
}
