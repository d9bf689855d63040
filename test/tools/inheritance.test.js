// A program under `run` gets the descriptors, the messages and the signals that it would get alone.
import { fork, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { text } from 'node:stream/consumers';
import { quote } from 'shlex';
import { expect, onTestFinished } from 'vitest';
import { CLI, test } from '../support/project.js';
import { eventually, startReady } from '../support/running.js';
import { needProgram, nodeOf } from '../support/tools.js';
import { runCommand } from '../support/unchanged.js';

const line = (words) => words.map(quote).join(' ');

test.for([20, 26])(
  "under Node %i, it has our descriptors and none of Node's own",
  async (version, { project, skip }) => {
    project.write('input', 'text');
    const lists = ['sh', '-c', 'ls /proc/$$/fd; cat <&3; echo more >&7; cat <&9'];
    const script = (command) => ['bash', '-c', `${line(command)} 3<input 7>&1 9< <(echo piped) 12<input 40<input`];
    const alone = await project.succeed(script(lists));
    const { stdout } = await project.run(script([nodeOf(skip, version), CLI, 'run', '--', ...lists]));
    expect(alone.stdout).toContain('textmore\npiped');
    expect(stdout).toBe(alone.stdout);
  },
);

test('each run reads a file on descriptor 3 whole, and adds to one on 4', async ({ project }) => {
  project.write('input', 'text');
  const program = project.program(`fs.writeSync(4, fs.readFileSync(3));`);
  await project.succeed(['sh', '-c', `${line(runCommand('--runs', '2', '--', ...program))} 3<input 4>output`]);
  expect(project.read('output')).toBe('texttext');
});

function forkRun(project, flags, source, options) {
  const words = ['run', ...flags, '--', ...project.program(source)];
  const child = fork(CLI, words, {
    cwd: project.folder,
    execArgv: [],
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    ...options,
  });
  onTestFinished(() => child.kill('SIGKILL'));
  const heard = [];
  child.on('message', (message) => heard.push(message));
  return { child, heard, ended: once(child, 'close').then(([status]) => status) };
}

test('messages go both ways in order, from the first moment to the last', async ({ project }) => {
  const { child, heard, ended } = forkRun(
    project,
    [],
    `process.on('message', (message) => process.send([message, process.channel.fd], () => message === 2 && process.exit(7)));`,
    { serialization: 'advanced', stdio: ['ignore', 'ignore', 'ignore', 'ignore', 'ipc'] },
  );
  for (const message of [new Map([[0, 0]]), 1, 2]) child.send(message);
  expect([await ended, heard]).toEqual([7, [new Map([[0, 0]]), 1, 2].map((message) => [message, 4])]);
});

test('a socket arrives with its unread bytes, and the end of the channel ends the program', async ({ project }) => {
  const { child } = forkRun(
    project,
    [],
    `process.on('message', (_, socket) => socket.once('data', (bytes) => socket.end(bytes + ' back')));
    process.send('up');`,
  );
  await once(child, 'message');
  const server = createServer({ pauseOnConnect: true }, (socket) => child.send('take', socket));
  onTestFinished(() => server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const answers = ['a', 'b'].map((word) => {
    const client = connect(server.address().port, '127.0.0.1');
    client.write(word);
    return text(client);
  });
  expect(await Promise.all(answers)).toEqual(['a back', 'b back']);
  child.disconnect();
  expect(await once(child, 'exit')).toEqual([0, null]);
});

test('the channel serves every run, and closes when a program that goes on closes it', async ({ project }) => {
  const { child, heard, ended } = forkRun(
    project,
    ['--runs', '2'],
    `process.send('up');
    if (fs.existsSync('ran')) for (process.disconnect(); !fs.existsSync('seen'); ) await delay(20);
    fs.writeFileSync('ran', '');`,
  );
  await once(child, 'disconnect');
  project.write('seen', '');
  expect([await ended, heard]).toEqual([0, ['up', 'up']]);
});

test("as a cluster's worker, the program gets the connections, and ends when it is told to", async ({ project }) => {
  const [, server] = project.program(`const { createServer } = await import('node:http');
    const { worker } = (await import('node:cluster')).default;
    createServer((_, response) => response.end('worker ' + worker.id)).listen(0, '127.0.0.1');`);
  const primary = `const { default: cluster } = await import('node:cluster');
    cluster.setupPrimary({ exec: ${JSON.stringify(CLI)}, args: ['run', '-o', 'out', '--', process.execPath, '${server}'], stdio: ['ignore', 2, 2, 'ipc'] });
    const worker = cluster.fork();
    const [{ port }] = await once(worker, 'listening');
    const answer = await (await fetch('http://127.0.0.1:' + port)).text();
    print([answer, ...(await once(worker.disconnect(), 'exit'))]);`;
  expect(await project.evaluate(primary)).toEqual(['worker 1', 0, null]);
  expect(project.list('out')).toContain('report.html');
});

function witnessOf(pid) {
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ');
  return children.find((child) => spawnSync('grep', ['-qa', 'trap', `/proc/${child}/cmdline`]).status === 0);
}

const SIGNALS = ['SIGABRT', 'SIGALRM', 'SIGVTALRM', 'SIGXCPU', 'SIGIO', 'SIGPWR', 'SIGSTKFLT', 'SIGQUIT'];

test.for([
  ['alone', 1],
  ['with its group', -1],
])('each signal that would end run %s reaches the program once', async ([, sign], { project }) => {
  const program = project.program(`
    const heard = [];
    for (const signal of ${JSON.stringify(SIGNALS)}) process.on(signal, () => {
      heard.push(signal);
      setTimeout(() => (fs.writeFileSync('heard', heard.join()), signal === 'SIGQUIT' ? process.exit(7) : print('next')), 100);
    });
    setInterval(() => {}, 1000);
    print('ready');`);
  const { child, result } = await startReady(project, ['setsid', ...runCommand('-o', 'out', '--', ...program)]);
  const witnesses = [];
  for (const signal of SIGNALS) {
    // The process that tells `run` of a signal to the group is replaced after each.
    witnesses.push(
      await eventually(
        () => witnessOf(child.pid),
        (pid) => pid && !witnesses.includes(pid),
      ),
    );
    process.kill(sign * child.pid, signal);
    await once(child.stdout, 'data');
  }
  expect([(await result).status, project.read('heard')]).toEqual([7, SIGNALS.join()]);
  expect(project.list('out')).toContain('report.html');
});

test.for([
  ['run', (program) => ['run', '--', ...program]],
  ['profile', (program) => ['profile', '--tool', 'perf', '--level', 'single', '-o', 'out', '--', ...program]],
])('SIGKILL to %s leaves no program behind', async ([name, wordsOf], { project, skip }) => {
  if (name === 'profile') needProgram(skip, 'perf');
  const program = project.program(`await delay(100); print('ready'); await delay(60_000); print('orphan');`);
  const { kill } = await startReady(project, [process.execPath, CLI, ...wordsOf(program)]);
  // The program holds the output open for as long as it lives.
  expect((await kill()).stdout).toBe('"ready"\n');
});
