// What the sampler cannot see, and the reason that a report gives.
import { expect } from 'vitest';
import { burner } from '../support/planted.js';
import { test } from '../support/project.js';
import { need, needNamespaces } from '../support/tools.js';

const reasonsIn = ({ warnings }) =>
  warnings.filter(({ code }) => code === 'samples-lost').map(({ message }) => message);

test.for([
  ['no /proc', ['unshare', '--mount', 'sh', '-c', 'mount -t tmpfs none /proc && exec "$@"', 'sh']],
  ["another PID namespace's /proc", ['unshare', '--pid', '--fork']],
])('with %s, JavaScript is still sampled, and the report says what is not', async ([, words], { project, skip }) => {
  const program = project.program(`${burner('inMain')} ${burner('inWorker')}
    domain().frames('f').run(0, () => (isMainThread ? inMain : inWorker)(1e8));
    if (isMainThread) await inWorkers(1);`);
  const { report } = await project.record([...(await needNamespaces(project, skip, words)), ...program], '--stacks');
  const hottest = report.stacks.functions.slice(0, 2).map(({ name }) => name);
  expect(hottest.sort()).toEqual(['inMain', 'inWorker']);
  expect(reasonsIn(report)).toEqual([expect.stringContaining('/proc is not mounted')]);
});

test('workers that end before the sampler looks at them are no loss of rights', async ({ project }) => {
  const { report } = await project.record(
    `if (isMainThread) for (let round = 0; round < 5; round++) await inWorkers(4);
    else domain().frames('f').run(0, () => {});`,
    ...['--frequency', '2000'],
  );
  expect(reasonsIn(report).filter((reason) => reason.includes('slept'))).toEqual([]);
});

test('a change of user is blamed where the kernel does refuse', async ({ project, skip }) => {
  need(skip, process.getuid() === 0, 'root');
  project.unprivileged();
  await project.succeed(
    project.program(`process.setuid(65534);
      startCapture({ outputPath: '.', fileName: 'dropped', stacks: true });
      for (let id = 0; id < 10; id++) domain().frames('f').run(id, () => sleep(100));`),
  );
  const reasons = reasonsIn(await project.report('dropped.fscope'));
  expect(reasons).toEqual([expect.stringMatching(/1 thread slept.*EACCES.*changes its user/)]);
});
