// Text that says what a call is, from the program to every place that shows it.
import { expect } from 'vitest';
import { codesOf, scopeNamed, test } from '../support/project.js';

const SCOPE = `const frame = domain('m').frames('f', { labels: ['file', 'kind'] });`;
const HOSTILE = '=1+1,"<img src=x>"\n\x1b[31m|é';

test('labels reach the slow calls, the findings and the exports, and come back from CSV', async ({ project }) => {
  const { report, rows, path } = await project.record(`${SCOPE}
    for (let id = 0; id < 10; id++) frame.run(id, () => { if (id > 0) frame.label('file', id + '.png'); sleep(id === 7 ? 200 : 1); });
    const span = frame.start(10);
    span.label('kind', ${JSON.stringify(HOSTILE)});
    await delay(5);
    span.end();`);
  expect(report.scopes[0].slowest[0].labels).toEqual({ file: '7.png' });
  expect(report.findings[0]).toMatchObject({
    labels: { file: '7.png' },
    message: expect.stringContaining('Frame 7, 7.png, took'),
  });
  expect([0, 1, 10].map((row) => [rows[row]['label:file'], rows[row]['label:kind']])).toEqual([
    [null, null],
    ['1.png', null],
    [null, HOSTILE],
  ]);

  await project.cliOk('export', path, '--format', 'frames', '-o', 'frames.csv');
  expect(project.read('frames.csv')).toContain(`"'=1+1`);
  const again = await project.cliJson('report', 'frames.csv', '--json', '--limit', '20');
  expect(again.scopes[0].slowest.find(({ frame }) => frame === 10).labels).toEqual({ kind: HOSTILE });
  expect([again.findings[0].labels, codesOf(again)]).toEqual([{ file: '7.png' }, []]);

  const { traceEvents } = await project.cliJson('export', path, '--format', 'trace');
  expect(traceEvents.find(({ args }) => args?.frame === 7).args['label:file']).toBe('7.png');
  await project.cliOk('report', path, '--html', 'page.html');
  expect(project.read('page.html')).not.toContain('<img src=x>');
  expect((await project.cliOk('report', path, '--all')).stdout).not.toContain('\x1b');
});

test('a label is bounded and masked, and a wrong one is counted', async ({ project }) => {
  const { rows, report, path } = await project.record(`${SCOPE}
    frame.run(() => frame.label('file', 'é'.repeat(5000) + '/end.png'));
    frame.run(() => frame.label('file', 'https://me:' + 'hunter' + '2@cdn.example/a.png?token=' + 'abc' + 'def123'));
    frame.run(() => { frame.label('other', 'x'); frame.label('file', 7); });`);
  expect(Buffer.byteLength(rows[0]['label:file'])).toBeLessThanOrEqual(252);
  expect(rows[0]['label:file']).toMatch(/^é+…é+\/end\.png$/);
  expect(rows[1]['label:file']).toContain('cdn.example');
  expect(project.read(`${path}/${project.list(path)[0]}`)).not.toMatch(/hunter2|abcdef123/);
  expect(report.warnings).toMatchObject([{ code: 'misuse', message: expect.stringContaining('2 times, label()') }]);
  expect(
    await project.evaluate(`print(failureOf(() => domain().frames('f', { labels: [...'abcdefghi'] })));`),
  ).toMatchObject({
    message: expect.stringContaining('8'),
  });
});

test.for([
  ['a call', `frame.run(id, () => work(id, frame))`],
  ['a span', `{ const span = frame.start(id); await null; work(id, span); span.end(); }`],
])('a crash in %s names its input', async ([, source], { project }) => {
  await project.cli(
    ...['record', '-o', 'rec', '--'],
    ...project.program(`${SCOPE}
      const work = (id, open) => { open.label('file', 'upload-' + id + '.heic'); if (id === 61) process.kill(process.pid, 'SIGKILL'); };
      for (let id = 0; ; id++) ${source}`),
  );
  const report = await project.report('rec');
  expect(report.findings[0].headline).toContain('died during frame 61, upload-61.heic');
  expect(report.openCalls).toMatchObject([{ labels: { file: 'upload-61.heic' } }]);
  expect((await project.rows('rec')).at(-1)['label:file']).toBe('upload-60.heic');
  expect(scopeNamed(report, 'm:f').calls).toBe(61);
});

test('the live reader gives each value its labels', async ({ project }) => {
  const labels = await project.evaluate(`${SCOPE}
    const reader = createReader();
    startCapture();
    for (const file of ['a.png', undefined, 'c.png']) frame.run(() => file && frame.label('file', file));
    print(reader.read().metrics.find(({ name }) => name === 'm:f').values.map(({ labels }) => labels));`);
  expect(labels).toEqual([{ file: 'a.png' }, {}, { file: 'c.png' }]);
});
