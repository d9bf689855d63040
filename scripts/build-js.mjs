// Builds dist/. The library is one file, because each further module would slow `import`.
import { appendFileSync, copyFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, join } from 'node:path';
import { build } from 'rolldown';
import { licenceCollector } from './licences.mjs';
import { permittedLook, withoutRequire } from './patches.mjs';
import { root } from './run.mjs';
import { writeTypes } from './types.mjs';

const { dependencies, peerDependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
const require = createRequire(import.meta.url);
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

// Importing a built-in module runs all its lazy getters, which for node:fs takes 2 ms.
/** @type {import('rolldown').Plugin} */
const quickBuiltins = {
  name: 'quick-builtins',
  renderChunk: (code) =>
    code.replaceAll(
      /^import (\{.*\}) from ("node:\w+");$/gm,
      (_, names, id) => `const ${names.replaceAll(' as ', ': ')} = process.getBuiltinModule(${id});`,
    ),
};

// One other character makes V8 keep and scan the whole file at two bytes each.
/** @type {import('rolldown').Plugin} */
const onlyAscii = {
  name: 'only-ascii',
  generateBundle(_, files) {
    const escaped = (/** @type {string} */ unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
    for (const file of Object.values(files)) file.code = file.code.replaceAll(/[\u0080-\uffff]/g, escaped);
  },
};

// Tools such as @vercel/nft copy only the files whose paths they find in the source. Bundlers ignore this form.
// Node 20 loads the ES modules for require() too, where a tracer expects the CommonJS ones.
const TRACED_FILES = {
  'index.js': ['../prebuilds', '../build/Release/framescope.node', 'save-csv.cjs', 'salvage.cjs'],
  'index.cjs': ['index.js'],
  'auto.js': ['auto.cjs'],
  'auto.cjs': ['../prebuilds', '../build/Release/framescope.node', 'auto.js', 'salvage.cjs'],
  'otel.cjs': ['otel.js'],
  'analysis.cjs': ['analysis.js'],
};

const sqlite = require.resolve('node-sqlite3-wasm');

// Finding node-gyp-build would take 3 ms, so the library has it inside.
const library = {
  ...shared,
  plugins: [...shared.plugins, permittedLook, onlyAscii],
  input: 'lib/index.ts',
  external: shared.external.filter((name) => name !== 'node-gyp-build'),
};

await build([
  {
    ...library,
    plugins: [...library.plugins, ...withoutRequire, quickBuiltins],
    output: { file: 'dist/index.js' },
  },
  // For loaders that cannot require an ES module, such as Jest's. Node itself uses index.js.
  { ...library, output: { file: 'dist/index.cjs', format: 'cjs' } },
  // The preload has its own copy of what it needs, so that it loads no second file and no ES module.
  {
    ...library,
    input: 'lib/auto.ts',
    output: { file: 'dist/auto.cjs', format: 'cjs' },
  },
  {
    ...shared,
    input: { 'wrap-hooks': 'lib/runtime/integrations/wrap/hooks.ts', 'call-sites': 'lib/symbols/call-sites.ts' },
    output: { dir: 'dist', format: 'cjs', entryFileNames: '[name].cjs', chunkFileNames: '[name].cjs' },
  },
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
  ...['focus/remove-own-logs', 'launch/permitted-options'].map((name) => ({
    ...shared,
    input: `lib/tools/${name}.ts`,
    output: { file: `dist/${basename(name)}.cjs`, format: 'cjs' },
  })),
  // package.json names this #cephes. The package itself ships its WebAssembly twice.
  {
    ...shared,
    input: require.resolve('cephes'),
    output: { file: 'dist/cephes.cjs', format: 'cjs' },
  },
  // package.json names this #sqlite.
  {
    ...shared,
    input: sqlite,
    output: { file: 'dist/sqlite.cjs', format: 'cjs' },
  },
  // The reader is built once, as CommonJS, which every loader takes. Its ES modules only pass that on.
  {
    ...shared,
    input: {
      cli: 'lib/cli/main.ts',
      analysis: 'lib/analysis.ts',
      'save-csv': 'lib/output/save-csv.ts',
      salvage: 'lib/recording/black-box/salvage.ts',
    },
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
    // flames.css styles the flame graph, in place of the library's own sheet.
    moduleTypes: { '.css': 'empty' },
    // Every page that is written has a copy, so this one alone is minified.
    output: { file: 'dist/page.js', format: 'iife', minify: true },
  },
]);
const sqliteWasm = sqlite.replace(/\.js$/, '.wasm');
copyFileSync(sqliteWasm, join(dist, basename(sqliteWasm)));
copyFileSync(join(root, 'node_modules/gecko-profiler-demangle/index_bg.wasm'), join(dist, 'demangle.wasm'));
const styles = [
  'node_modules/uplot/dist/uPlot.min.css',
  'lib/output/browser/page.css',
  'lib/output/browser/flames.css',
  'lib/output/browser/opening.css',
];
writeFileSync(join(dist, 'page.css'), styles.map((path) => readFileSync(join(root, path), 'utf8')).join('\n'));
writeFileSync(join(dist, 'THIRD-PARTY-LICENSES.txt'), licences.text());
// An import would scan the whole file for its exports first.
/** @type {(file: string) => string} */
const required = (file) => `process.getBuiltinModule('node:module').createRequire(import.meta.url)('./${file}');\n`;
writeFileSync(join(dist, 'cli.js'), `#!/usr/bin/env node\n${required('cli.cjs')}`, { mode: 0o755 });
writeFileSync(join(dist, 'auto.js'), required('auto.cjs'));
writeFileSync(
  join(dist, 'wrap-hooks.js'),
  `export const { initialize, resolve, load } = ${required('wrap-hooks.cjs')}`,
);
const analysisNames = Object.keys(require(join(dist, 'analysis.cjs'))).join(', ');
writeFileSync(join(dist, 'analysis.js'), `export { ${analysisNames} } from './analysis.cjs';\n`);

for (const [file, needed] of Object.entries(TRACED_FILES)) {
  const paths = needed.map((path) => `__dirname + '/${path}'`).join(', ');
  appendFileSync(join(dist, file), `\nfunction filesForTracers() { return [${paths}]; }\n`);
}

writeTypes(dist);
