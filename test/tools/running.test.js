// What a program gets from a command that runs it: signals, input and descriptors.
import { once } from 'node:events';
import { quote } from 'shlex';
import { describe, expect } from 'vitest';
import { CLI, test } from '../support/project.js';
import { needProgram } from '../support/tools.js';

const cli = (words, program) => [process.execPath, CLI, ...words.split(' '), '-o', 'out', '--', ...program];
const line = (words) => words.map(quote).join(' ');

describe.for(['record', 'focus --frames 0 --no-ordinary', 'profile --tool perf --level single'])('%s', (words) => {
  const LISTENS = `
    domain().frames('f').run(0, () => spin(20));
    const heard = [];
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGUSR2']) process.on(signal, () => {
      heard.push(signal);
      if (signal === 'SIGUSR2') print('again');
      else setTimeout(() => (fs.writeFileSync('heard', heard.join()), process.exit()), 400);
    });
    setTimeout(() => {}, 30_000);
    print('ready');`;

  test('passes each signal on once, and waits for the shutdown', async ({ project, skip }) => {
    if (words !== 'record') needProgram(skip, 'perf');
    const { child, result } = project.start(cli(words, project.program(LISTENS)));
    for (const signal of ['SIGUSR2', words === 'record' ? 'SIGINT' : 'SIGTERM']) {
      await once(child.stdout, 'data');
      child.kill(signal);
    }
    expect([(await result).status, project.read('heard')]).toEqual(
      words === 'record' ? [130, 'SIGUSR2,SIGINT'] : [143, 'SIGUSR2,SIGTERM'],
    );
  });

  test("adds no signal to a terminal's Ctrl-C, though stdin is not the terminal", async ({ project, skip }) => {
    for (const program of words === 'record' ? ['script'] : ['script', 'perf']) needProgram(skip, program);
    const command = `exec ${line(cli(words, project.program(LISTENS)))} </dev/null >said`;
    const typist = `until grep -qs ready said; do sleep 0.05; done; printf '\\003'; for i in $(seq 100); do [ -e heard ] || sleep 0.05; done`;
    await project.run(['sh', '-c', `(${typist}) | SHELL=/bin/sh script -qc ${quote(command)} /dev/null`]);
    expect(project.read('heard')).toBe('SIGINT');
  });
});

test('each run reads a file on stdin whole, a spent pipe is warned of, and <(…) is passed on', async ({ project }) => {
  const program = project.program(
    `domain().range('r').run(() => print(fs.readFileSync(process.argv[2] ?? 0, 'utf8')));`,
  );
  project.write('input', 'text');
  const run = (before, after) =>
    project.succeed(['bash', '-c', `rm -rf out; ${before} ${line(cli('record --runs 2', program))} ${after}`]);
  expect(await run('', '<input')).toMatchObject({
    stdout: '"text"\n"text"\n',
    stderr: expect.not.stringContaining('input-spent'),
  });
  for (const [before, after] of [
    ['cat input |', ''],
    ['', '<(cat input)'],
  ])
    expect(await run(before, after)).toMatchObject({
      stdout: '"text"\n""\n',
      stderr: expect.stringContaining('input-spent'),
    });
});
