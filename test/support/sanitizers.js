import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { need, needProgram, root } from './tools.js';

export const SANITIZERS = { address: 'address,undefined', thread: 'thread' };

// The sanitizers' memory maps do not fit the wider address randomisation of recent kernels.
export const FIXED_ADDRESSES = ['setarch', '--addr-no-randomize'];

/** Builds the addon and the native tests with cmake-js, and returns the folder that holds them. */
export async function buildSanitized(project, skip, name) {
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
    ...options,
  ]);
  return join(out, 'Debug');
}
