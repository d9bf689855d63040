// Builds dist/. The library is one file, because each further module would slow `import`, and
// minified for the same reason. index.cjs has the same code, readable.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { build } from 'rolldown';
import { minifySync } from 'rolldown/utils';
import { licenceCollector } from './licences.mjs';
import { root } from './run.mjs';
import { writeTypes } from './types.mjs';

const { dependencies, peerDependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const dist = join(root, 'dist');
rmSync(dist, { recursive: true, force: true });
const licences = licenceCollector();

// What is not among the dependencies is bundled, which keeps an install small.
/** @type {import('rolldown').InputOptions} */
const shared = {
  cwd: root,
  platform: 'node',
  transform: { target: 'node20.19' },
  external: Object.keys({ ...dependencies, ...peerDependencies }),
  plugins: [licences.plugin],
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
// node-gyp-build looks for Alpine's release file as it loads, which throws under `node --permission`.
/** @type {import('rolldown').Plugin} */
const permittedLook = {
  name: 'permitted-look',
  transform: (code, id) =>
    id.includes('/node-gyp-build/')
      ? code.replace(
          /fs\.existsSync\(('\/etc\/alpine-release')\)/,
          "(process.permission?.has('fs.read', $1) ?? true) && $&",
        )
      : null,
};
// Our own code stays readable in a stack trace. The chunks that are mostly other packages need only be small.
/** @type {import('rolldown').Plugin} */
const smallLibraries = {
  name: 'small-libraries',
  renderChunk(code, { fileName, moduleIds }) {
    const libraries = moduleIds.filter((id) => id.includes('/node_modules/'));
    return 2 * libraries.length > moduleIds.length
      ? minifySync(fileName, code, { mangle: { toplevel: false } }).code
      : null;
  },
};
const library = {
  ...shared,
  plugins: [...shared.plugins, permittedLook],
  input: 'lib/index.ts',
  external: shared.external.filter((name) => name !== 'node-gyp-build'),
};

await build([
  {
    ...library,
    plugins: [...library.plugins, quickBuiltins, asciiOnly],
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
  {
    ...shared,
    input: 'lib/tools/focus/remove-own-logs.ts',
    output: { file: 'dist/remove-own-logs.cjs', format: 'cjs' },
  },
  // package.json names this #cephes. The package itself ships its WebAssembly twice.
  {
    ...shared,
    input: createRequire(import.meta.url).resolve('cephes'),
    output: { file: 'dist/cephes.cjs', format: 'cjs', minify: true },
  },
  // The reader is built once, as CommonJS, which every loader takes. Its ES modules only pass that on.
  {
    ...shared,
    plugins: [...shared.plugins, smallLibraries],
    input: { cli: 'lib/cli/main.ts', analysis: 'lib/analysis.ts', 'save-csv': 'lib/output/save-csv.ts' },
    output: {
      dir: 'dist',
      format: 'cjs',
      entryFileNames: '[name].cjs',
      chunkFileNames: 'reader-[name].cjs',
      comments: { jsdoc: false },
      // A call from one chunk to another goes through a getter, which the tight loops must not pay for.
      codeSplitting: {
        groups: [{ name: 'core', test: /lib\/(base\/(?!text)|protocol\/|recording\/(?!csv)|analysis\/)/ }],
      },
    },
  },
  {
    cwd: root,
    plugins: shared.plugins,
    input: 'lib/output/browser/main.ts',
    output: { file: 'dist/page.js', format: 'iife', minify: true },
  },
]);
const styles = ['node_modules/uplot/dist/uPlot.min.css', 'lib/output/browser/page.css'];
writeFileSync(join(dist, 'page.css'), styles.map((path) => readFileSync(join(root, path), 'utf8')).join('\n'));
writeFileSync(join(dist, 'THIRD-PARTY-LICENSES.txt'), licences.text());
// An import would scan the whole file for its exports first.
const launcher = "process.getBuiltinModule('node:module').createRequire(import.meta.url)('./cli.cjs');";
writeFileSync(join(dist, 'cli.js'), `#!/usr/bin/env node\n${launcher}\n`, { mode: 0o755 });
const analysisNames = Object.keys(createRequire(import.meta.url)(join(dist, 'analysis.cjs'))).join(', ');
writeFileSync(join(dist, 'analysis.js'), `export { ${analysisNames} } from './analysis.cjs';\n`);

writeTypes(dist);
