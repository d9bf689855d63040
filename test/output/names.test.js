// What becomes of a program's names in each output.
import { readdirSync } from 'node:fs';
import { expect } from 'vitest';
import { test } from '../support/project.js';
import { needInstalled } from '../support/tools.js';

const PPROF = 'go/go/pkg/tool/linux_amd64/pprof';
const JOBS = 'export const jobs = [];';
const BUSY = 'for (const end = Date.now() + 150; Date.now() < end; ) for (let i = 0; i < 1e6; i++);';

test('no output passes on a control character', async ({ project, skip }) => {
  const pprof = needInstalled(skip, PPROF);
  const { path, report } = await project.record(
    String.raw`const name = 'a\x1b[2J\r\x9b\u202eb';
    nameThread(name);
    const { [name]: work } = { [name]() { ${BUSY} } };
    domain(name).frames(name).run(0, work);`,
    '--stacks',
  );
  project.write('out/empty', '');
  const results = await Promise.all([
    ...['frames', 'csv', 'trace', 'folded'].map((format) =>
      project.cliOk('export', path, '--format', format, '-o', `out/${format}.csv`),
    ),
    project
      .cliOk('export', path, '--format', 'pprof', '-o', 'stacks.pb.gz')
      .then(() => project.succeed([pprof, '-raw', 'stacks.pb.gz'])),
    project.cliOk('report', path, '--json', '--html', 'out/page.html'),
  ]);
  const outputs = [
    ...readdirSync(project.path('out')).map((name) => [name, project.read(`out/${name}`)]),
    ...results.map(({ stdout, stderr }, index) => [index, stdout + stderr]),
  ];
  // eslint-disable-next-line no-control-regex -- they are what is looked for
  expect(outputs.filter(([, text]) => /[\x1b\r\x9b\u202e]/.test(text)).map(([name]) => name)).toEqual([]);
  const readBack = [JSON.parse(results.at(-1).stdout), await project.report('out/frames.csv')];
  expect(readBack.map(({ scopes }) => scopes[0].name)).toEqual(Array(2).fill(report.scopes[0].name));
});

test('functions of one name stay apart in pprof', async ({ project, skip }) => {
  const pprof = needInstalled(skip, PPROF);
  for (const folder of ['a', 'b']) project.write(`${folder}/index.mjs`, `${JOBS}\njobs.push(() => { ${BUSY} });`);
  project.write('c.mjs', JOBS + `\njobs.push(() => { ${BUSY} });`.repeat(2));
  const { path } = await project.record(
    `for (const file of ['./a/index.mjs', './b/index.mjs', './c.mjs'])
      for (const job of (await import(file)).jobs) domain().frames('f').run(job);`,
    '--stacks',
  );
  await project.cliOk('export', path, '--format', 'pprof', '-o', 'stacks.pb.gz');
  const { stdout } = await project.succeed([pprof, '-top', '-nodefraction=0', 'stacks.pb.gz']);
  for (const place of [project.path('a/index.mjs:2'), project.path('b/index.mjs:2'), 'c.mjs:2', 'c.mjs:3'])
    expect(stdout).toContain(` anonymous (${place})\n`);
});
