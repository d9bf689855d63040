// Builds dist/. The library is one file, because each further module would slow `import`, and
// minified for the same reason. index.cjs has the same code, readable.
import { chmodSync, cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'rolldown';
import { root, runNode } from './run.mjs';

const { dependencies, peerDependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const dist = join(root, 'dist');
rmSync(dist, { recursive: true, force: true });

/** @type {import('rolldown').InputOptions} */
const shared = {
  cwd: root,
  platform: 'node',
  transform: { target: 'node20.19' },
  external: Object.keys({ ...dependencies, ...peerDependencies }),
};

// Importing a built-in module runs all its lazy getters, which for node:fs takes 2 ms. And finding
// node-gyp-build would take 3 ms, so the library has it inside, where it needs only built-in modules.
/** @type {import('rolldown').Plugin} */
const quickBuiltins = {
  name: 'quick-builtins',
  transform: (code, id) =>
    id.includes('/node-gyp-build/') ? code.replaceAll(/\brequire\b(?!\('\.)/g, 'process.getBuiltinModule') : null,
  renderChunk: (code) =>
    code.replaceAll(
      /^import (\{.*\}) from ("node:\w+");$/gm,
      (_, names, id) => `const ${names.replaceAll(' as ', ': ')} = process.getBuiltinModule(${id});`,
    ),
};
// Node decodes and parses a file sooner when it is all ASCII.
/** @type {import('rolldown').Plugin} */
const asciiOnly = {
  name: 'ascii-only',
  generateBundle(_, chunks) {
    for (const chunk of Object.values(chunks))
      chunk.code = chunk.code.replaceAll(
        /[\u0080-\uffff]/g,
        (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
      );
  },
};
const library = {
  ...shared,
  input: 'lib/index.ts',
  external: shared.external.filter((name) => name !== 'node-gyp-build'),
};

await build([
  {
    ...library,
    plugins: [quickBuiltins, asciiOnly],
    output: { file: 'dist/index.js', minify: { compress: false, mangle: { toplevel: false } } },
  },
  // For loaders that cannot require an ES module, such as Jest's. Node itself uses index.js.
  { ...library, output: { file: 'dist/index.cjs', format: 'cjs' } },
  ...['js', 'cjs'].map((extension) => ({
    ...shared,
    input: 'lib/otel.ts',
    external: ['./index.js'],
    makeAbsoluteExternalsRelative: false,
    output: {
      file: `dist/otel.${extension}`,
      format: extension === 'js' ? 'es' : 'cjs',
      paths: { './index.js': `./index.${extension}` },
    },
  })),
  { ...shared, input: 'lib/output/metrics-csv.ts', output: { file: 'dist/save-csv.cjs', format: 'cjs' } },
  { ...shared, input: 'lib/tools/focus/remove-own-logs.ts', output: { file: 'dist/remove-own-logs.cjs', format: 'cjs' } },
  { ...shared, input: { cli: 'lib/cli/main.ts' }, output: { dir: 'dist', chunkFileNames: 'cli-[name].js' } },
  { cwd: root, input: 'lib/output/browser/main.ts', output: { file: 'dist/page.js', format: 'iife' } },
]);
cpSync(join(root, 'lib/output/browser/page.css'), join(dist, 'page.css'));
chmodSync(join(dist, 'cli.js'), 0o755);

runNode('node_modules/typescript/bin/tsc', ['-p', 'scripts/tsconfig.types.json']);
cpSync(join(dist, 'types'), join(dist, 'types-cjs'), { recursive: true });
writeFileSync(join(dist, 'types-cjs', 'package.json'), '{ "type": "commonjs" }\n');
