// A noisy neighbour: bursts of compression and of copying through the caches, with rests between them.
import { randomBytes } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';

const LONGEST_MS = 1500;
const [text, memory] = [randomBytes(1 << 16).toString('hex'), Buffer.alloc(64 << 20, 1)];
const KINDS = [() => gzipSync(text), () => memory.copyWithin(0, memory.length / 2)];

// It ends with the benchmark, however that ends.
process.on('disconnect', () => process.exit());
for (;;) {
  const work = KINDS[Math.floor(KINDS.length * Math.random())];
  for (const until = performance.now() + LONGEST_MS * Math.random(); performance.now() < until;) work();
  await delay(LONGEST_MS * Math.random());
}
