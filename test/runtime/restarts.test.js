// A rolling capture over the restarts of its program.
import { copyFileSync, mkdirSync, statSync, utimesSync } from 'node:fs';
import { expect } from 'vitest';
import { test } from '../support/project.js';
import { ownBoxes, startReady } from '../support/running.js';
import { needNamespaces } from '../support/tools.js';

const NAMED = `startCapture({ outputPath: 'rec', fileName: 'out', keepSeconds: 600, keepMegabytes: 1 });`;
const PRELOADED = { FRAMESCOPE_KEEP: '10m', FRAMESCOPE_KEEP_MEGABYTES: '1', FRAMESCOPE_OUTPUT: 'rec' };
/** It writes about this many bytes, a little at a time. */
const fill = (bytes) => `const range = domain('m').range('r');
  for (let id = 0; id < ${bytes / 5}; id++) { range.run(id, () => {}); if (id % 2000 === 0) await delay(20); }`;
const DIE = `domain('m').frames('f').run(Number(process.env.START), () => process.kill(process.pid, 'SIGKILL'));`;

const bytesOf = (project, names) => names.reduce((sum, name) => sum + statSync(project.path('rec', name)).size, 0);
const deathsIn = async (project) => (await project.report('rec')).openCalls.map(({ frame }) => frame).sort();

test.for([
  ['under its name', NAMED, {}],
  ['under the preload', '', PRELOADED],
])(
  'a crash loop %s keeps to the size, and the latest deaths outlast a long run',
  async ([, start, variables], { project }) => {
    mkdirSync(project.path('rec'));
    const command = project.program(
      `${start} ${fill(3e5)} if (process.env.START) { ${DIE} } { ${fill(1e6)} }`,
      '--import',
      'framescope/auto',
    );
    const env = { ...variables, ...ownBoxes().env };
    for (let START = 1; START <= 6; START++) await project.run(command, { ...env, START });
    expect(bytesOf(project, project.list('rec'))).toBeLessThanOrEqual(1e6);
    expect(await deathsIn(project)).toEqual(expect.arrayContaining([5, 6]));
    await project.succeed(command, env);
    expect(bytesOf(project, project.list('rec'))).toBeLessThanOrEqual(1e6);
    expect(await deathsIn(project)).toContain(6);
  },
);

test('it deletes nothing that was saved, recorded, copied, of another program, or is still running', async ({
  project,
}) => {
  mkdirSync(project.path('rec'));
  const { env } = ownBoxes();
  const service = project.program(`${NAMED} ${fill(2e4)}
    if (process.env.SAVE) await saveRecent({ outputPath: 'rec', fileName: 'out' });
    if (process.env.STAY) { await delay(150); print('ready'); await delay(60000); }
    if (process.env.LONG) { ${fill(1.5e6)} }`);
  await project.cliOk('record', '-o', 'rec', '--keep', '1m', '--', ...project.program(fill(2e4)));
  await project.succeed(project.program(fill(2e4), '--import', 'framescope/auto'), { ...env, ...PRELOADED });
  await project.succeed(service, { ...env, SAVE: '1' });
  copyFileSync(project.path('rec/out.000001.fscope'), project.path('rec/incident.000001.fscope'));
  await startReady(project, service, { ...env, STAY: '1' });
  const precious = project.list('rec').filter((name) => !name.startsWith('out.0'));
  // These push the first start out of the latest few.
  for (let start = 0; start < 4; start++) await project.succeed(service, env);
  await project.succeed(service, { ...env, LONG: '1' });
  expect([precious.length, project.list('rec').includes('out.000001.fscope')]).toEqual([5, false]);
  expect(project.list('rec')).toEqual(expect.arrayContaining(precious));
});

test('a start in another container counts once its files have stopped growing', async ({ project, skip }) => {
  const container = await needNamespaces(project, skip, [
    'unshare',
    '--map-root-user',
    '--pid',
    '--fork',
    '--mount-proc',
  ]);
  mkdirSync(project.path('rec'));
  const command = [...container, ...project.program(`${NAMED} ${fill(8e5)}`)];
  await project.succeed(command);
  const touch = (names, seconds) => names.forEach((name) => utimesSync(project.path('rec', name), seconds, seconds));
  const first = project.list('rec');
  touch(first, Date.now() / 1000 + 600);
  await project.succeed(command);
  expect(project.list('rec')).toEqual(expect.arrayContaining(first));
  touch(project.list('rec'), Date.now() / 1000 - 600);
  await project.succeed(command);
  expect(bytesOf(project, project.list('rec'))).toBeLessThanOrEqual(1e6);
});
