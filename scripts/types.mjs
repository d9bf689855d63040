// Writes the declarations of the entry points, one file each, for `import` and for `require`.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { generateDtsBundle } from 'dts-bundle-generator';
import { root, runNode } from './run.mjs';

const ENTRIES = ['index', 'analysis', 'otel'];

/**
 * @param {string} dist
 * @returns {void}
 */
export function writeTypes(dist) {
  runNode('node_modules/typescript/bin/tsc', ['-p', 'scripts/tsconfig.types.json']);
  const all = join(dist, 'all-types');
  const bundles = generateDtsBundle(
    ENTRIES.map((entry) => ({
      filePath: join(all, `${entry}.d.ts`),
      output: { noBanner: true, exportReferencedTypes: false },
    })),
    { preferredConfigPath: join(root, 'scripts/tsconfig.types.json') },
  );
  rmSync(all, { recursive: true });
  for (const folder of ['types', 'types-cjs']) mkdirSync(join(dist, folder));
  writeFileSync(join(dist, 'types-cjs', 'package.json'), '{ "type": "commonjs" }\n');
  for (const folder of ['types', 'types-cjs']) writeFileSync(join(dist, folder, 'auto.d.ts'), 'export {};\n');
  for (const [index, entry] of ENTRIES.entries()) {
    writeFileSync(join(dist, 'types-cjs', `${entry}.d.ts`), bundles[index]);
    writeFileSync(join(dist, 'types', `${entry}.d.ts`), `export * from '../types-cjs/${entry}.js';\n`);
  }
}
