import { test } from '../support/project.js';
import { expectNativeTestsToPass } from '../support/sanitizers.js';

test('the C++ tests pass under the address sanitizer', { timeout: 600_000 }, ({ project, skip }) =>
  expectNativeTestsToPass(project, skip, 'address'),
);
