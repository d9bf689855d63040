// A call that fails is recorded as such, and is in no ordinary figure.
import { expect } from 'vitest';
import { scopeNamed, test } from '../support/project.js';
import { linkLibraries, unchanged, underRun, underRunAlike } from '../support/unchanged.js';

const failedOf = ({ scopes }) => Object.fromEntries(scopes.map(({ name, calls, failed }) => [name, [calls, failed]]));

test('a throw or a rejection fails a call, and the next one is not marked', async ({ project }) => {
  const { report, path } = await project.record(`
    const [run, wrap, runAsync, wrapAsync] = ['run', 'wrap', 'runAsync', 'wrapAsync'].map((name) => domain('m').frames(name));
    const job = (id) => { if (id === 1) { sleep(200); throw new Error('mine'); } };
    const later = async (id) => { await delay(1); job(id); };
    for (let id = 0; id < 3; id++) {
      failureOf(() => run.run(id, () => job(id)));
      failureOf(() => wrap.wrap(job)(id));
      failureOf(() => domain('m').range('range').run(id, () => job(id)));
      await runAsync.runAsync(id, () => later(id)).catch(() => {});
      await wrapAsync.wrapAsync(later)(id).catch(() => {});
    }`);
  expect(Object.values(failedOf(report))).toEqual(Array(5).fill([3, 1]));
  for (const { metrics, missing } of report.scopes) {
    expect([metrics.elapsed.count, missing]).toEqual([2, {}]);
    expect(metrics.elapsed.max).toBeLessThan(200e6);
  }
  expect(report.findings.find(({ code }) => code === 'failed')).toMatchObject({
    frames: [1],
    message: expect.stringMatching(/^1 of 3 calls of m:\w+ failed \(frame 1\)/),
  });
  await project.cliOk('export', path, '--format', 'frames', '--ranges', '-o', 'frames.csv');
  expect(failedOf(await project.report('frames.csv'))).toEqual(failedOf(report));
  const late = await project.cliJson('report', path, '--json', '--budget', '150');
  expect(scopeNamed(late, 'm:run').late.calls).toBe(1);
});

test('a scope whose every call failed has no times, says why, and keeps that through a crash', async ({ project }) => {
  await project.run(
    project.program(`startCapture({ outputPath: '.', fileName: 'crash' });
      for (let id = 0; id < 5; id++) failureOf(() => domain('m').frames('f').run(id, () => JSON.parse('')));
      process.kill(process.pid, 'SIGKILL');`),
  );
  const { scopes, findings } = await project.report('crash.fscope');
  expect(scopes).toMatchObject([
    { failed: 5, metrics: { elapsed: null }, unavailable: { elapsed: 'every call failed' } },
  ]);
  expect(findings.map(({ message }) => message)).toContainEqual(expect.stringMatching(/^All 5 calls of m:f failed/));
  expect((await project.cliJson('top', 'crash.fscope', '--once', '--json')).scopes).toMatchObject([{ failed: 5 }]);
  expect((await project.cliOk('report', 'crash.fscope', '--all', '--html', 'page.html')).stdout).toContain('5 failed');
});

test('--wrap sees a throw, a rejection, and an error that is called back', async ({ project }) => {
  linkLibraries(project, 'bluebird');
  const program = `
    import Bluebird from 'bluebird';
    function thrown(error) { if (error) throw error; }
    async function rejected(error) { await delay(1); thrown(error); }
    function bird(error) { return Bluebird.delay(1).then(() => { if (error) throw error; }); }
    function lazy(error) { return { then: (resolve, reject) => (error ? reject(error) : resolve()) }; }
    function calledBack(error, done) { setTimeout(done, 1, error); }
    for (const error of [null, new Error('mine'), null]) {
      for (const each of [rejected, bird, lazy]) try { await each(error); } catch {}
      await new Promise((resolve) => calledBack(error, resolve));
    }
    print([]);`;
  const names = ['thrown', 'rejected', 'bird', 'lazy', 'calledBack'];
  const wraps = names.flatMap((name) => ['--wrap', `./app.mjs#${name}`]);
  const { report } = await underRunAlike(project, unchanged(project, program), ...wraps);
  expect(failedOf(report)).toEqual(Object.fromEntries(names.map((name) => [`wrapped:${name}`, [3, 1]])));
});

test("a codec's error fails only the calls that get no output", async ({ project }) => {
  linkLibraries(project, '@napi-rs/webcodecs');
  const program = `
    const { EncodedVideoChunk, VideoDecoder, VideoEncoder, VideoFrame } = await load('@napi-rs/webcodecs');
    const [chunks, size] = [[], { codedWidth: 160, codedHeight: 120 }];
    let [config, outputs] = [undefined, 0];
    const encoder = new VideoEncoder({ output(chunk, more) { chunks.push(chunk); config ??= more.decoderConfig; }, error() {} });
    encoder.configure({ codec: 'avc1.42001f', width: 160, height: 120 });
    for (let id = 0; id < 20; id++) encoder.encode(new VideoFrame(Buffer.alloc(28_800, 9 * id), { format: 'I420', ...size, timestamp: 40_000 * id }));
    await encoder.flush();
    encoder.close();
    chunks[15] = new EncodedVideoChunk({ type: 'delta', timestamp: chunks[15].timestamp, data: Buffer.alloc(200, 255) });
    const decoder = new VideoDecoder({ output: () => outputs++, error() {} });
    decoder.configure(config);
    try { for (const chunk of chunks) decoder.decode(chunk); await decoder.flush(); } catch {}
    await delay(200);
    print(outputs);
    process.exit();`;
  const { printed, report } = await underRun(project, unchanged(project, program));
  const { calls, failed } = scopeNamed(report, 'webcodecs:decode');
  expect([calls - failed, failed > 0]).toEqual([Number(printed), true]);
});
