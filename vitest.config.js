import { defineConfig } from 'vitest/config';

// These compare shares of wall time, which a busy neighbour would shift. So they run first, and alone.
const ALONE = [
  'test/runtime/stages.test.js',
  'test/runtime/causes.test.js',
  'test/runtime/journeys.test.js',
  'test/runtime/planted-functions.test.js',
  'test/runtime/quiet-frames.test.js',
  'test/package/faulty-examples.test.js',
];
// These pass however little CPU they get. `npm test` gives them what the others leave.
const UNTIMED = [
  'test/analysis/!(stacks).test.js',
  'test/{base,native,protocol,symbols}/*.test.js',
  'test/cli/{cli,report}.test.js',
  'test/package/{api,architecture,cli-page,hosts,package}.test.js',
  'test/recording/!(devices).test.js',
  'test/runtime/{integrations,unchanged,wrap}.test.js',
];
// These compile the addon again, for other CPUs, installers and sanitizers. `npm run test:platforms` runs them.
const PLATFORMS = ['test/platforms/*.test.js'];

// Node parses these certificates at every start, which triples its time. Only the installs use the network.
const offline = { env: { NODE_EXTRA_CA_CERTS: '' } };

/** @type {(groupOrder: number, name: string, options: object) => object} */
const group = (groupOrder, name, options) => ({
  test: {
    name,
    sequence: { groupOrder },
    maxWorkers: 2,
    // Most tests start programs, and some start profilers or a virtual machine.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    setupFiles: 'test/support/seed.js',
    ...options,
  },
});

export default defineConfig({
  test: {
    globalSetup: 'test/support/global-setup.js',
    // It gives each file's time.
    reporters: 'default',
    projects: [
      group(1, 'alone', { ...offline, include: ALONE, maxWorkers: 1 }),
      group(2, 'together', {
        ...offline,
        include: ['test/**/*.test.js'],
        exclude: [...ALONE, ...UNTIMED, ...PLATFORMS],
      }),
      group(3, 'untimed', { ...offline, include: UNTIMED, testTimeout: 900_000, hookTimeout: 900_000 }),
      group(4, 'platforms', { include: PLATFORMS }),
    ],
  },
});
