// The preload travels in NODE_OPTIONS, and must never be why a program does not start.
import { dirname } from 'node:path';
import fc from 'fast-check';
import { describe, expect } from 'vitest';
import { underPermissions, withoutPreload, withPreloadFirst } from '../../lib/protocol/node-options.js';
import { test } from '../support/project.js';
import { need, needProgram, nodeOf, root } from '../support/tools.js';
import { runCommand } from '../support/unchanged.js';

const APP = `console.log('ran'); process.exitCode = 7;`;
const REFUSAL = /permission model, and is not recorded\. Give its Node --allow-addons and --allow-fs-read=/;

describe.for([
  [20, '--experimental-permission'],
  [26, '--permission'],
])('on Node %i with %s', ([version, flag]) => {
  test.for([
    ['directly', (node, flags) => [node, ...flags]],
    ['in a script', () => ['./job.sh']],
    ['in a shell, by its path', (node, flags) => ['sh', '-c', [node, ...flags].join(' ')]],
    ['as a child', (node, flags) => [node, 'parent.cjs', ...flags]],
  ])(
    'a program that is started %s runs, and run says why it is not recorded',
    async ([, commandOf], { project, skip }) => {
      const [node, flags] = [
        nodeOf(skip, version),
        [flag, `--allow-fs-read=${project.folder}`, project.write('app.cjs', APP)],
      ];
      project.write('job.sh', `#!/bin/sh\nnode ${flags.join(' ')}`, 0o755);
      project.write(
        'parent.cjs',
        `process.exitCode = require('child_process').spawnSync(process.execPath, process.argv.slice(2), { stdio: 'inherit' }).status;`,
      );
      const env = { PATH: `${dirname(node)}:${process.env.PATH}` };
      expect(await project.run(runCommand('--', ...commandOf(node, flags)), env)).toMatchObject({
        status: 7,
        stdout: expect.stringMatching(/^ran\n/),
        stderr: expect.stringMatching(REFUSAL),
      });
    },
  );

  test('the flags that it names get the program recorded', async ({ project, skip }) => {
    const flags = [flag, '--allow-fs-read=.', '--allow-addons', `--allow-fs-read=${root}`];
    const report = await project.json(
      runCommand('--json', '--', nodeOf(skip, version), ...flags, project.write('app.cjs', '')),
    );
    expect(report.processes).toHaveLength(1);
  });
});

test.for([
  ['node app.js --permission', undefined],
  ['node --no-warnings app.js --permission', undefined],
  ['ffmpeg --permission', undefined],
  ['node -r setup.js --title x --permission app.js', false],
  ['env A=1 /bin/node --permission --allow-fs-read=* app.js', false],
  ['node --permission --allow-addons --allow-fs-read=/app/node app.js', false],
  ['node --permission --allow-addons --allow-fs-read=/app/node* app.js', true],
  ['node --permission --allow-addons --allow-fs-read . app.js', true],
  ['node --permission --allow-addons --allow-fs-read=/ app.js', true],
])('%s may have the preload: %s', ([words, expected]) => {
  const real = '/app/node_modules/framescope/dist/auto.cjs';
  const permitted = underPermissions({ command: words.split(' '), options: '', cwd: '/app' }, { real, named: real });
  expect(permitted?.options.includes(real)).toBe(expected);
});

test('any path is added once, and comes out again', () => {
  fc.assert(
    fc.property(fc.string(), fc.string(), (options, path) => {
      const added = withPreloadFirst(options, path);
      expect([withPreloadFirst(added, path), withoutPreload(added, path)]).toEqual([added, options.trim()]);
    }),
  );
});

test("a user who cannot read framescope's folder runs the program, and is told why it is not recorded", async ({
  project,
  skip,
}) => {
  need(skip, process.getuid() === 0, 'root', 'run it as root');
  const packages = ['node-gyp-build', 'fastest-levenshtein'].map((name) => `node_modules/${name}`);
  const cli = `${project.copyLibrary(['package.json', 'dist', 'build/Release/framescope.node', ...packages])}/dist/cli.js`;
  const asNobody = [needProgram(skip, 'setpriv'), '--reuid=65534', '--regid=65534', '--clear-groups'];
  const run = (...words) => project.run([process.execPath, cli, 'run', '--', ...words, 'node', '-e', APP]);
  expect(await run(...asNobody)).toMatchObject({
    status: 7,
    stdout: 'ran\n',
    stderr: expect.stringContaining('Install framescope in a folder that its user can read'),
  });
  expect((await run()).stdout).toContain('report.html');
});

// Next.js 16.3 reads its flags as `--name value` or `--name=value`, and writes each name once. A later value replaces
// an earlier one, unless it stands apart: then it is appended to one that the last `--name` has left there.
const NEXT = `
  const words = [...process.execArgv, ...(process.env.NODE_OPTIONS ?? '').replaceAll('"', '').split(' ')];
  const { values, tokens } = require('util').parseArgs({ args: words.filter(Boolean), strict: false, tokens: true });
  for (const { kind, value } of tokens)
    if (kind === 'positional') values.require = values.require === true ? value : values.require + ' ' + value;
  const NODE_OPTIONS = '--require=' + JSON.stringify(values.require);
  require('child_process').fork('worker.cjs', { execArgv: [], env: { ...process.env, NODE_OPTIONS } })
    .on('exit', (status) => (process.exitCode = status));`;

test.for([
  ['in NODE_OPTIONS', 'node', '--require ./own.cjs'],
  ['that a script puts first', 'NODE_OPTIONS="--require ./own.cjs $NODE_OPTIONS" node', ''],
  ['on the command line', 'node --require ./own.cjs', ''],
])("Next's workers get a --require %s, and are recorded", async ([, node, NODE_OPTIONS], { project }) => {
  project.write('own.cjs', 'globalThis.hasOwn = true;');
  project.write('worker.cjs', 'if (!hasOwn) process.exit(1);');
  const script = `${node} ${project.write('node_modules/next/cli.cjs', NEXT)}`;
  expect((await project.json(runCommand('--json', '--', 'sh', '-c', script), { NODE_OPTIONS })).processes).toHaveLength(
    2,
  );
});
