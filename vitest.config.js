import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.js'],
    // Most tests start programs, and some start profilers or a virtual machine.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    maxWorkers: 2,
    globalSetup: 'test/support/global-setup.js',
    setupFiles: 'test/support/seed.js',
  },
});
