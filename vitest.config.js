import { defineConfig } from 'vitest/config';

// These compare times, or shares of wall time, which a busy neighbour would shift. So they run last, and alone.
const ALONE = [
  'test/runtime/stages.test.js',
  'test/runtime/causes.test.js',
  'test/runtime/hidden-quota.test.js',
  'test/runtime/journeys.test.js',
  'test/runtime/limit.test.js',
  'test/runtime/links.test.js',
  'test/runtime/planted-functions.test.js',
  'test/runtime/quiet-frames.test.js',
  'test/package/faulty-examples.test.js',
  'test/package/docs.test.js',
  'test/cli/gate.test.js',
];
// These compile the addon again, for other CPUs, installers and sanitizers. `npm run test:platforms` runs them.
const PLATFORMS = ['test/platforms/*.test.js'];

const shared = {
  // Most tests start programs, and some start profilers or a virtual machine.
  testTimeout: 180_000,
  hookTimeout: 180_000,
  setupFiles: 'test/support/seed.js',
};
// Node parses these certificates at every start, which triples its time. Only the installs use the network.
const offline = { ...shared, env: { NODE_EXTRA_CA_CERTS: '' } };

export default defineConfig({
  test: {
    globalSetup: 'test/support/global-setup.js',
    // It gives each file's time.
    reporters: 'default',
    projects: [
      {
        test: {
          ...offline,
          name: 'together',
          include: ['test/**/*.test.js'],
          exclude: [...ALONE, ...PLATFORMS],
          maxWorkers: 2,
        },
      },
      { test: { ...offline, name: 'alone', include: ALONE, maxWorkers: 1, sequence: { groupOrder: 1 } } },
      { test: { ...shared, name: 'platforms', include: PLATFORMS, maxWorkers: 2, sequence: { groupOrder: 2 } } },
    ],
  },
});
