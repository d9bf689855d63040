// Builds dist/. The library is one file, because each further module would slow `import`, and
// minified for the same reason. index.cjs has the same code, readable.
import { appendFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, join } from 'node:path';
import { brotliCompressSync, constants } from 'node:zlib';
import { transformSync } from 'esbuild';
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

/**
 * Functions keep their names. Lines stay short, because Node prints the line that threw an uncaught error.
 * The result is all ASCII, which Node decodes and parses sooner.
 * @param {string} fileName
 * @param {string} code
 * @returns {string}
 */
function minified(fileName, code) {
  const small = minifySync(fileName, code, {
    compress: false,
    mangle: { toplevel: false, keepNames: { class: true, function: false } },
  }).code;
  return transformSync(small, { minifyWhitespace: true, lineLimit: 100 }).code;
}
/** @type {import('rolldown').Plugin} */
const minifying = {
  name: 'minifying',
  generateBundle(_, chunks) {
    for (const chunk of Object.values(chunks)) chunk.code = minified(chunk.fileName, chunk.code);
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

/**
 * Above quality 9, Brotli takes many times as long, which only pays for SQLite.
 * @param {string | Buffer} content
 * @returns {Buffer}
 */
const packed = (content, quality = 9) =>
  brotliCompressSync(content, { params: { [constants.BROTLI_PARAM_QUALITY]: quality } });
/** @type {(path: string) => Buffer} */
const compressed = (path) => packed(readFileSync(path));

// SQLite's WebAssembly is a sixth of the install unless it is compressed, and only nsys's reports need it.
const sqlite = createRequire(import.meta.url).resolve('node-sqlite3-wasm');
/** @type {import('rolldown').Plugin} */
const compressedWasm = {
  name: 'compressed-wasm',
  transform: (code) =>
    code.replace(
      'fs.readFileSync(filename)',
      "require('node:zlib').brotliDecompressSync(fs.readFileSync(filename + '.br'))",
    ),
  generateBundle() {
    const wasm = sqlite.replace(/\.js$/, '.wasm');
    this.emitFile({ type: 'asset', fileName: `${basename(wasm)}.br`, source: packed(readFileSync(wasm), 10) });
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
    plugins: [...library.plugins, quickBuiltins, minifying],
    output: { file: 'dist/index.js' },
  },
  // For loaders that cannot require an ES module, such as Jest's. Node itself uses index.js.
  { ...library, output: { file: 'dist/index.cjs', format: 'cjs' } },
  // The preload has its own copy of what it needs, so that it loads no second file and no ES module.
  {
    ...library,
    plugins: [...library.plugins, minifying],
    input: 'lib/auto.ts',
    output: { file: 'dist/auto.cjs', format: 'cjs', minify: true },
  },
  {
    ...shared,
    input: 'lib/runtime/integrations/wrap/hooks.ts',
    output: { file: 'dist/wrap-hooks.cjs', format: 'cjs', minify: true },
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
  // package.json names this #sqlite.
  {
    ...shared,
    plugins: [...shared.plugins, compressedWasm],
    input: sqlite,
    output: { file: 'dist/sqlite.cjs', format: 'cjs', minify: true },
  },
  // The reader is built once, as CommonJS, which every loader takes. Its ES modules only pass that on.
  {
    ...shared,
    plugins: [...shared.plugins, minifying],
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
    // page.css styles the flame graph, in place of the library's own sheet.
    moduleTypes: { '.css': 'empty' },
    output: { file: 'dist/page.js', format: 'iife', minify: true },
  },
]);
writeFileSync(
  join(dist, 'demangle.wasm.br'),
  compressed(join(root, 'node_modules/gecko-profiler-demangle/index_bg.wasm')),
);
// join-sources.mjs unpacks them where the addon must be compiled.
const nativeSources = readdirSync(join(root, 'native'), { recursive: true, encoding: 'utf8' })
  .filter((path) => /\.(cc|h)$/.test(path))
  .sort()
  .map((path) => [path, readFileSync(join(root, 'native', path), 'utf8')]);
writeFileSync(join(dist, 'native.json.br'), packed(JSON.stringify(Object.fromEntries(nativeSources))));
const styles = ['node_modules/uplot/dist/uPlot.min.css', 'lib/output/browser/page.css'];
writeFileSync(join(dist, 'page.css'), styles.map((path) => readFileSync(join(root, path), 'utf8')).join('\n'));
for (const file of ['page.js', 'page.css']) {
  writeFileSync(join(dist, `${file}.br`), compressed(join(dist, file)));
  rmSync(join(dist, file));
}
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
// These are large and not always needed, so they are shipped compressed, each with a few lines that unpack it.
const SELDOM_READ = ['text', 'config', 'artifact', 'cli-progress', 'pprof', 'papaparse', 'workflow', 'event-list'];
for (const file of [...SELDOM_READ.map((name) => `reader-${name}.cjs`), 'cephes.cjs', 'wrap-hooks.cjs']) {
  writeFileSync(join(dist, `${file}.br`), compressed(join(dist, file)));
  const source = `require('node:zlib').brotliDecompressSync(require('node:fs').readFileSync(__dirname + '/${file}.br'))`;
  const compiled = `require('node:vm').compileFunction(String(source), ['exports', 'require', 'module'], { filename: __filename })`;
  writeFileSync(join(dist, file), `const source = ${source};\n${compiled}(exports, require, module);\n`);
}
const analysisNames = Object.keys(createRequire(import.meta.url)(join(dist, 'analysis.cjs'))).join(', ');
writeFileSync(join(dist, 'analysis.js'), `export { ${analysisNames} } from './analysis.cjs';\n`);

for (const [file, needed] of Object.entries(TRACED_FILES)) {
  const paths = needed.map((path) => `__dirname + '/${path}'`).join(', ');
  appendFileSync(join(dist, file), `\nfunction filesForTracers() { return [${paths}]; }\n`);
}

writeTypes(dist);
