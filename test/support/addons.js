import { createRequire } from 'node:module';
import { join } from 'node:path';
import { root } from './tools.js';

/** Compiles one of the addons in test/tools into the project. */
export function buildAddon(project, name, compiler = ['c++']) {
  const headers = createRequire(import.meta.url)('node-api-headers').include_dir;
  const source = join(root, 'test/tools', `${name}.cc`);
  return project.succeed([
    ...compiler,
    '-std=c++20',
    '-O2',
    '-shared',
    '-fPIC',
    '-I',
    headers,
    source,
    '-o',
    `${name}.node`,
  ]);
}

export const loadAddon = (variable, name) => `import { createRequire } from 'node:module';
  const ${variable} = createRequire(import.meta.url)('./${name}.node');`;

export const LOAD_LOOP = loadAddon('loop', 'counted_loop');
