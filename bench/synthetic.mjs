// Seeded frames that look like a decoder's, for the benchmarks and the tests.

/**
 * @param {number} seed
 * @returns {() => number} uniform from 0 to 1, by Lehmer's generator
 */
export function uniformFrom(seed) {
  let state = 1 + ((seed * 2654435761) % 2147483646);
  return () => (state = (state * 48271) % 2147483647) / 2147483647;
}

/**
 * @param {() => number} uniform
 * @returns {number}
 */
export function normal(uniform) {
  return Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
}

/**
 * One run as CSV. A frame's work is the same for every seed, and its noise is not.
 * @param {number} frames
 * @param {number} seed
 * @param {number} [slowdown]
 * @returns {string}
 */
export function syntheticCsv(frames, seed, slowdown = 1) {
  const [content, noise] = [uniformFrom(0), uniformFrom(seed)];
  const lines = ['frame,elapsed,instructions,cycles,cache-misses,page-faults'];
  for (let frame = 0; frame < frames; frame++) {
    const work = 4e5 * Math.exp(0.8 * normal(content)) * slowdown;
    const misses = (work / 500) * Math.exp(0.3 * normal(noise));
    const elapsed = (work + 60 * misses) * Math.exp(0.02 * normal(noise));
    lines.push([frame, elapsed, 6 * work, 3 * elapsed, misses, 3 * noise() ** 4].map(Math.round).join());
  }
  return `${lines.join('\n')}\n`;
}
