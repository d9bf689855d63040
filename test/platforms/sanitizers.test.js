// The addon inside Node, under each sanitizer.
import { execFileSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { describe } from 'vitest';
import { testHostCases } from '../support/host-cases.js';
import { test } from '../support/project.js';
import { buildSanitized, expectNativeTestsToPass, FIXED_ADDRESSES } from '../support/sanitizers.js';
import { root } from '../support/tools.js';

test('the C++ tests pass under the thread sanitizer', { timeout: 600_000 }, ({ project, skip }) =>
  expectNativeTestsToPass(project, skip, 'thread'),
);

describe.for([
  ['address', 'libasan.so'],
  ['thread', 'libtsan.so'],
])('under the %s sanitizer', ([name, runtime]) => {
  let built;
  testHostCases(async (project, skip) => {
    const folder = await (built ??= buildSanitized(project, skip, name, 'framescope'));
    const copy = project.copyLibrary([
      'package.json',
      'dist',
      'node_modules/bindings',
      'node_modules/file-uri-to-path',
    ]);
    cpSync(join(folder, 'framescope.node'), join(copy, 'out/Debug/framescope.node'));
    return [
      ...FIXED_ADDRESSES,
      'env',
      'FRAMESCOPE_ADDON=cmake',
      `LD_PRELOAD=${execFileSync('c++', [`-print-file-name=${runtime}`], { encoding: 'utf8' }).trim()}`,
      'ASAN_OPTIONS=handle_segv=0',
      `LSAN_OPTIONS=print_suppressions=0:suppressions=${join(root, 'test/support/node-leaks.txt')}`,
      'TSAN_OPTIONS=ignore_noninstrumented_modules=1:report_thread_leaks=0:die_after_fork=0',
    ];
  });
});
