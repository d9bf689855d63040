import type { MisuseName } from '../misuse.js';
import type { ScopeData, Warning } from '../recording/model.js';

const MISUSE_ADVICE: Record<MisuseName, string> = {
  crossed: 'end() while a call begun inside it was still open. The times here are right, but NVTX swaps the two ranges; use start() for calls that overlap',
  endWithoutBegin: 'end() without begin()',
  setWithoutCall: 'set() with no call open',
  badField: 'set() with an undeclared field, or a value that is no finite number',
  badId: "an id that is no finite number or 64-bit bigint, or an idOf that threw. The call's index took its place",
  promiseInSyncCall: 'run() or wrap() around a function that returned a promise, so only its synchronous part was measured. Use runAsync() or wrapAsync()',
  spanEndedTwice: 'end() on a span that had ended',
  ambiguousSet: "set() on the scope while several of its spans were open. Use the span's own set()",
};

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

export function scopeWarnings(scope: ScopeData): Warning[] {
  const warnings: Warning[] = [];
  const warn = (code: string, message: string): void => {
    warnings.push({ code, message: `${scope.name}: ${message}.` });
  };
  if (scope.dropped > 0) {
    warn('dropped', `${counted(scope.dropped, 'record')} did not fit the buffer, and the figures leave them out. Record fewer calls, or to a faster disk`);
  }
  if (scope.unfinished > 0) {
    warn('unfinished', `${counted(scope.unfinished, 'call')} began but did not end during the capture, and the figures leave them out. The last next() needs an end() too`);
  }
  for (const [name, count] of scope.misuses) warn('misuse', `${counted(count, 'time')}, ${MISUSE_ADVICE[name]}`);
  return warnings;
}
