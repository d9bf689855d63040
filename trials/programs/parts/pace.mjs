import { setTimeout as delay } from 'node:timers/promises';

/**
 * Yields 0, 1, 2… each when it is due, as a camera or steady clients would.
 * @param {number} count
 * @param {number} periodMs
 * @returns {AsyncGenerator<number>}
 */
export async function* paced(count, periodMs) {
  const start = performance.now();
  for (let index = 0; index < count; index++) {
    await delay(Math.max(0, start + index * periodMs - performance.now()));
    yield index;
  }
}
