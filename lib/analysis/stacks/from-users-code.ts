// Shortens a stack for a flame graph, so that the user's functions stand at the top.
import { isNodeScript, isRuntime, isUsersOwn } from './plumbing.js';
import type { Stack } from './stacks.js';

/**
 * Drops the callers of the user's outermost function, and Node's rows between two other functions. At the inner end,
 * two of Node's rows stay: the one that the program called, and the one that ran.
 */
export function fromUsersCode(whole: Stack): Stack {
  const stack = whole.slice(
    Math.max(
      0,
      whole.findIndex((step) => isUsersOwn(step.function)),
    ),
  );
  const end = stack.findLastIndex((step) => !isRuntime(step.function)) + 1;
  const inner = stack.slice(end);
  const called = inner.find((step) => isNodeScript(step.function)) ?? inner.at(0);
  return [
    ...stack.slice(0, end).filter((step) => !isRuntime(step.function)),
    ...inner.filter((step, depth) => step === called || depth === inner.length - 1),
  ];
}
