import { createRequire } from 'node:module';
import { join } from 'node:path';
import { root } from './tools.js';

/** Compiles loop.node into the project. */
export function buildCountedLoop(project, compiler = ['c++']) {
  const headers = createRequire(import.meta.url)('node-api-headers').include_dir;
  return project.succeed([
    ...compiler,
    '-O2',
    '-shared',
    '-fPIC',
    '-I',
    headers,
    join(root, 'test/tools/counted_loop.cc'),
    '-o',
    'loop.node',
  ]);
}

export const LOAD_LOOP = `import { createRequire } from 'node:module';
  const loop = createRequire(import.meta.url)('./loop.node');`;
