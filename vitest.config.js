import { defineConfig } from 'vitest/config';

// These compare shares of wall time, which a busy neighbour would shift. So they run last, and alone.
const ALONE = [
  'test/runtime/stages.test.js',
  'test/runtime/causes.test.js',
  'test/runtime/journeys.test.js',
  'test/runtime/planted-functions.test.js',
  'test/runtime/quiet-frames.test.js',
  'test/package/faulty-examples.test.js',
];

const shared = {
  // Most tests start programs, and some start profilers or a virtual machine.
  testTimeout: 180_000,
  hookTimeout: 180_000,
  setupFiles: 'test/support/seed.js',
};

export default defineConfig({
  test: {
    globalSetup: 'test/support/global-setup.js',
    projects: [
      { test: { ...shared, name: 'together', include: ['test/**/*.test.js'], exclude: ALONE, maxWorkers: 2 } },
      { test: { ...shared, name: 'alone', include: ALONE, maxWorkers: 1, sequence: { groupOrder: 1 } } },
    ],
  },
});
