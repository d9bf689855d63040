// The package as users get it, outside the checkout.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect } from 'vitest';
import { Project, test } from '../support/project.js';
import { needInstalled, needProgram, nvtxInclude, onPath, root } from '../support/tools.js';
import { callCounts, unchanged } from '../support/unchanged.js';

const MAIN_JOB = `
  const frame = domain('media').frames('decode');
  const work = () => frame.run(() => touchPages(new Uint8Array(new WebAssembly.Memory({ initial: 25 }).buffer)));
  work();
  if (isMainThread) { await inWorkers(1); print(capabilities()); }`;

const bin = (name) => join(root, 'node_modules/.bin', name);
// `npm test` passes on settings that belong to this checkout.
const OUTSIDE = Object.fromEntries(
  Object.keys(process.env)
    .filter((name) => /^npm_(config_(local_prefix|prefix)|package_|lifecycle_)/.test(name))
    .map((name) => [name, undefined]),
);

// These tests are about installing, and optimising takes most of a build's time.
const QUICK_BUILD = { CXXFLAGS: '-O0' };

const shared = new Project();
afterAll(shared.remove);

/** A git repository of the checkout's files as they are now. */
async function repository() {
  const files = execFileSync('git', ['ls-files', '--cached', '--others', '--exclude-standard', '-z'], {
    cwd: root,
    encoding: 'utf8',
  }).split('\0');
  for (const file of files.filter((each) => each && existsSync(join(root, each))))
    cpSync(join(root, file), shared.path('repo', file));
  await shared.succeed([
    'sh',
    '-c',
    'cd repo && git init -q && git add -A && git -c user.name=test -c user.email=test@example.invalid commit -qm test',
  ]);
  return shared.path('repo');
}

const made = {};
const getRepository = () => (made.repository ??= repository());
function getTarball(skip) {
  needProgram(skip, 'zig');
  return (made.tarball ??= getRepository().then(async (folder) => {
    symlinkSync(join(root, 'node_modules'), join(folder, 'node_modules'));
    await shared.succeed(['sh', '-c', 'cd repo && npm pack --silent --pack-destination ..'], OUTSIDE);
    return shared.path(shared.list().find((name) => name.endsWith('.tgz')));
  }));
}

async function install(project, command, env) {
  rmSync(project.path('node_modules'), { recursive: true });
  project.write('package.json', '{ "private": true }');
  await project.succeed(command, { ...OUTSIDE, ...env });
}
const npmInstall = (...args) => ['npm', 'install', '--no-audit', '--no-fund', '--prefer-offline', ...args];

/** Records two frames with the installed command, and returns the program's capabilities. */
async function expectMainJob(project, runtime = [process.execPath], env = {}) {
  const [cli, folder] = [
    [runtime[0].endsWith('node') ? runtime[0] : process.execPath, 'node_modules/framescope/dist/cli.js'],
    `rec${project.list().length}`,
  ];
  const { stdout } = await project.succeed(
    [...cli, 'record', '-o', folder, '--', ...runtime, project.program(MAIN_JOB).at(-1)],
    env,
  );
  const { scopes } = await project.json([...cli, 'report', folder, '--json', '--html', `${folder}.html`], env);
  expect(scopes).toMatchObject([
    {
      name: 'media:decode',
      calls: 2,
      metrics: { 'page-faults': { min: expect.toSatisfy((faults) => faults >= 400) } },
    },
  ]);
  return JSON.parse(stdout);
}

describe('installed', { timeout: 900_000 }, () => {
  test('from the tarball, with no compiler and no scripts, one binary runs on Node 20, 22, 24 and 26, Bun and Deno', async ({
    project,
    skip,
  }) => {
    await install(project, npmInstall('--ignore-scripts', await getTarball(skip)));
    expect(existsSync(project.path('node_modules/framescope/build'))).toBe(false);
    const nodes = [process.execPath, ...[22, 24, 26].map((version) => needInstalled(skip, `node${version}/bin/node`))];
    for (const runtime of [
      ...nodes.map((node) => [node]),
      [needInstalled(skip, 'bun/bun')],
      [needInstalled(skip, 'deno/bin/deno'), 'run', '-A'],
    ]) {
      expect(
        (await expectMainJob(project, runtime, { PATH: '/nonexistent', DENO_NO_UPDATE_CHECK: '1', DO_NOT_TRACK: '1' }))
          .nvtx.available,
        runtime[0],
      ).toBe(true);
    }
  });

  test('the tarball has four prebuilds that need no C++ library or new glibc, and passes publint and arethetypeswrong', async ({
    project,
    skip,
  }) => {
    const tarball = await getTarball(skip);
    await project.succeed(['tar', 'xzf', tarball]);
    const prebuilds = readdirSync(project.path('package/prebuilds'), { recursive: true })
      .filter((path) => path.endsWith('.node'))
      .sort();
    expect(prebuilds).toEqual(
      ['arm64', 'x64'].flatMap((arch) => ['glibc', 'musl'].map((libc) => `linux-${arch}/framescope.${libc}.node`)),
    );
    for (const path of prebuilds) {
      const { stdout } = await project.succeed([
        'readelf',
        '--dynamic',
        '--version-info',
        join('package/prebuilds', path),
      ]);
      expect(stdout).not.toMatch(/libstdc|libc\+\+|libgcc|GLIBC_2\.(29|[3-9]\d)/);
      expect(project.read(join('package/prebuilds', path)).includes('NVTX_INJECTION64_PATH')).toBe(true);
    }
    expect(project.list('package')).toEqual(expect.arrayContaining(['LICENSE', 'NOTICE']));
    await project.succeed([bin('publint'), '--strict', tarball]);
    await project.succeed([bin('attw'), tarball]);
  });

  test('a production install is at most 15 packages and 12 MB', async ({ project, skip }) => {
    await install(project, npmInstall('--ignore-scripts', await getTarball(skip)));
    const { packages } = JSON.parse(project.read('node_modules/.package-lock.json'));
    expect(Object.keys(packages).length).toBeLessThanOrEqual(15);
    const { stdout } = await project.succeed(['du', '--summarize', '--bytes', 'node_modules']);
    expect(Number.parseInt(stdout)).toBeLessThanOrEqual(12e6);
    expect(project.read('node_modules/framescope/dist/THIRD-PARTY-LICENSES.txt')).toMatch(/commander[^]*uplot/);
  });

  test('from the tarball, run and the preload need nothing else', async ({ project, skip }) => {
    await install(project, npmInstall('--ignore-scripts', await getTarball(skip)));
    symlinkSync(join(root, 'examples/node_modules/sharp'), project.path('node_modules/sharp'));
    const [node, file] = unchanged(
      project,
      `const create = { width: 8, height: 8, channels: 3, background: 'red' };
      const render = async () => (await load('sharp'))({ create }).png().toBuffer();
      await render();`,
    );
    const cli = 'node_modules/.bin/framescope';
    const report = await project.json([
      cli,
      'run',
      '--json',
      '--wrap',
      `./${file}#render`,
      '--',
      node,
      '--import',
      'framescope/auto',
      file,
    ]);
    expect(callCounts(report)).toEqual({ 'wrapped:render': 1, 'sharp:pipeline': 1 });
  });

  test('the musl prebuild runs under musl', async ({ project, skip }) => {
    await install(project, npmInstall('--ignore-scripts', await getTarball(skip)));
    const folder = needInstalled(skip, 'musl');
    // node-gyp-build knows musl by Alpine's release file, or by this variable.
    const runtime = ['env', 'LIBC=musl', `LD_LIBRARY_PATH=${folder}`, 'DO_NOT_TRACK=1', join(folder, 'bun')];
    expect((await expectMainJob(project, runtime)).nvtx.available).toBe(true);
    const maps = await project.json([
      ...runtime,
      project.program(`print(fs.readFileSync('/proc/self/maps', 'utf8'));`).at(-1),
    ]);
    expect([maps.includes('framescope.musl.node'), maps.includes('libc.so.6')]).toEqual([true, false]);
  });

  test('with pnpm', async ({ project, skip }) => {
    await install(project, [bin('pnpm'), 'add', '--store-dir', project.path('store'), await getTarball(skip)]);
    expect((await expectMainJob(project)).nvtx.available).toBe(true);
  });

  test('from source without the NVTX headers, it counts, and says how to get NVTX', async ({ project, skip }) => {
    const env = { ...QUICK_BUILD, npm_config_build_from_source: 'true', FRAMESCOPE_NVTX_INCLUDE: 'none' };
    await install(project, npmInstall(await getTarball(skip)), env);
    expect((await expectMainJob(project)).nvtx).toMatchObject({
      available: false,
      reason: expect.stringContaining('cuda-nvtx-dev'),
    });
  });

  test('from a git URL, it builds itself', async ({ project }) => {
    await install(project, npmInstall(`git+file://${await getRepository()}`), QUICK_BUILD);
    expect((await expectMainJob(project)).nvtx.available).toBe(nvtxInclude() !== '');
  });

  test('where the addon cannot be built, the install succeeds all the same', async ({ project, skip }) => {
    await install(project, npmInstall(await getTarball(skip)), {
      npm_config_build_from_source: 'true',
      CXX: onPath('false'),
    });
    expect((await expectMainJob(project)).addon.available).toBe(true);
  });
});
