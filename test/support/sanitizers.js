import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { need, needProgram, root } from './tools.js';

export const SANITIZERS = { address: 'address,undefined', thread: 'thread' };

// The sanitizers' memory maps do not fit the wider address randomisation of recent kernels.
export const FIXED_ADDRESSES = ['setarch', '--addr-no-randomize'];

/** Builds one of CMake's targets with cmake-js, and returns the folder that holds it. */
export async function buildSanitized(project, skip, name, target) {
  needProgram(skip, 'cmake');
  need(skip, existsSync('/usr/include/doctest/doctest.h'), 'doctest');
  const out = join(root, 'out', name);
  const options = [
    `--CDFRAMESCOPE_SANITIZE=${SANITIZERS[name]}`,
    '--CDCMAKE_UNITY_BUILD=ON',
    '--CDCMAKE_UNITY_BUILD_BATCH_SIZE=0',
  ];
  await project.succeed([
    process.execPath,
    join(root, 'node_modules/cmake-js/bin/cmake-js'),
    'build',
    '--debug',
    `--directory=${root}`,
    `--out=${out}`,
    `--target=${target}`,
    ...options,
  ]);
  return join(out, 'Debug');
}

export async function expectNativeTestsToPass(project, skip, name) {
  const folder = await buildSanitized(project, skip, name, 'native-tests');
  const { stdout } = await project.succeed([...FIXED_ADDRESSES, join(folder, 'native-tests')]);
  expect(stdout).toMatch(/0 failed \| 0 skipped/);
}
