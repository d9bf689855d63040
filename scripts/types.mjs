// Writes the declarations that the entry points need, for `import` and for `require`.
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { runNode } from './run.mjs';

/**
 * @param {string} dist
 * @returns {void}
 */
export function writeTypes(dist) {
  runNode('node_modules/typescript/bin/tsc', ['-p', 'scripts/tsconfig.types.json']);
  const all = join(dist, 'all-types');
  // The set grows while it is walked. tsc also declares every file that only the code imports.
  const needed = new Set(['index.d.ts', 'analysis.d.ts', 'otel.d.ts']);
  for (const file of needed) {
    for (const [, target] of readFileSync(join(all, file), 'utf8').matchAll(/(?:from |import\()['"](\.[^'"]*)\.js/g))
      needed.add(join(dirname(file), `${target}.d.ts`));
    for (const folder of ['types', 'types-cjs']) cpSync(join(all, file), join(dist, folder, file));
  }
  rmSync(all, { recursive: true });
  writeFileSync(join(dist, 'types-cjs', 'package.json'), '{ "type": "commonjs" }\n');
}
