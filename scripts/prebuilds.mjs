// Fills prebuilds/ for Linux x64 and arm64, glibc and musl, or for the targets named. It needs zig
// on PATH, which links its own C++ library in, and the NVTX headers. With --or-host, as under
// `npm pack`, a machine without zig builds for itself alone.
//   npm run prebuilds -- [--out PACKAGE_FOLDER] arm64-glibc
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { parseArgs } from 'node:util';
import { nodePrefix, root, runNode } from './run.mjs';

/** @type {Record<string, string>} */
const TARGETS = {
  'x64-glibc': 'x86_64-linux-gnu.2.17',
  'arm64-glibc': 'aarch64-linux-gnu.2.17',
  'x64-musl': 'x86_64-linux-musl',
  'arm64-musl': 'aarch64-linux-musl',
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { out: { type: 'string', default: root }, 'or-host': { type: 'boolean' } },
});
const hasZig = spawnSync('zig', ['version']).status === 0;
if (!hasZig) {
  console.error(
    `zig is not on PATH${values['or-host'] ? ', so the only prebuild is for systems like this one' : ". conda-forge's zig=0.15.2 is known to work"}.`,
  );
  if (!values['or-host'] || process.platform !== 'linux') process.exit(values['or-host'] ? 0 : 1);
}
const host = `${process.arch}-${process.report.getReport().header.glibcVersionRuntime ? 'glibc' : 'musl'}`;
const chosen = positionals.length > 0 ? positionals : hasZig ? Object.keys(TARGETS) : [host];
if (chosen.some((name) => !Object.hasOwn(TARGETS, name))) {
  console.error(`The targets are: ${Object.keys(TARGETS).join(', ')}.`);
  process.exit(2);
}
if (hasZig && execFileSync(process.execPath, [join(root, 'scripts/find-nvtx.mjs')]).length === 0) {
  console.error('Prebuilds must have NVTX, and its headers were not found. Set CUDA_HOME, or put nsys on PATH.');
  process.exit(1);
}

// prebuildify empties build/, so it works in a copy.
const copy = mkdtempSync(join(tmpdir(), 'framescope-prebuilds-'));
process.on('exit', () => rmSync(copy, { recursive: true, force: true }));
for (const path of ['package.json', 'binding.gyp', 'exports.map', 'native', 'scripts'])
  cpSync(join(root, path), join(copy, path), { recursive: true });
symlinkSync(join(root, 'node_modules'), join(copy, 'node_modules'));

for (const name of chosen) {
  console.error(`Building ${name}…`);
  const [arch, libc] = name.split('-');
  const env = {
    ...process.env,
    ...(nodePrefix() && { npm_config_nodedir: nodePrefix() }),
    PATH: [join(root, 'node_modules/.bin'), process.env.PATH].join(delimiter),
    ...(hasZig && { CC: `zig cc -target ${TARGETS[name]}`, CXX: `zig c++ -target ${TARGETS[name]}` }),
    // zig adds debug information unless told otherwise.
    CXXFLAGS: '-g0 -ffunction-sections -fdata-sections',
    LDFLAGS: '-s',
    JOBS: 'max',
    npm_config_loglevel: 'error',
  };
  const args = [
    '--napi',
    '--quiet',
    '--tag-libc',
    '--name=framescope',
    `--libc=${libc}`,
    `--arch=${arch}`,
    `--cwd=${copy}`,
    `--out=${values.out}`,
  ];
  runNode('node_modules/prebuildify/bin.js', args, { env, stdio: ['ignore', 'ignore', 'inherit'] });
}
