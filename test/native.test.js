import { join } from 'node:path';
import { expect } from 'vitest';
import { test } from './support/project.js';
import { buildSanitized, FIXED_ADDRESSES, SANITIZERS } from './support/sanitizers.js';

test.for(Object.keys(SANITIZERS))(
  'the native tests pass under the %s sanitizer',
  { timeout: 400_000 },
  async (name, { project, skip }) => {
    const folder = await buildSanitized(project, skip, name);
    const { stdout } = await project.succeed([...FIXED_ADDRESSES, join(folder, 'native-tests')]);
    expect(stdout).toMatch(/0 failed \| 0 skipped/);
  },
);
