// Instrumenting changes nothing that a program can see. Each case runs bare and instrumented, and logs what happened.
import { beforeEach, describe, expect } from 'vitest';
import { test } from '../support/project.js';
import { NODE_VERSIONS, nodeOf } from '../support/tools.js';

const CASES = NODE_VERSIONS.flatMap((version) => [
  [version, 'idle', ''],
  [version, 'recording', 'startCapture();'],
]);

describe.for(CASES)('on Node %s, %s', ([version, , start]) => {
  beforeEach(({ project, skip }) => {
    project.node = nodeOf(skip, version);
  });

  test('a stream has the same calls, events, output and error as without a stage', async ({ project }) => {
    const [bare, staged] = await project.evaluate(`${start}
      import crypto from 'node:crypto';
      import { compose, Duplex, PassThrough, Readable, Transform, Writable } from 'node:stream';
      import { pipeline } from 'node:stream/promises';
      import zlib from 'node:zlib';
      let log;
      const noted = (name, result) => function (...args) { log.push(name); setImmediate(args.at(-1), ...result(args[0])); };
      const [transform, flush, final] = [noted('transform', (chunk) => [null, chunk]), noted('flush', () => [null, 'tail']), noted('final', () => [])];
      const fails = noted('fails', () => [new Error('own')]);
      const text = ['a', 'b', 'c'].map((letter) => Buffer.alloc(100_000, letter));
      const cases = {
        plain: () => new Transform({ transform }),
        flush: () => new Transform({ transform, flush }),
        syncFlush: () => new Transform({ transform, flush: (done) => (log.push('flush'), done(null, 'tail')) }),
        final: () => new Transform({ transform, final }),
        both: () => new Transform({ transform, final, flush }),
        subclass: () => new (class extends Transform { _transform(...args) { transform(...args); } _flush(done) { flush(done); } })(),
        construct: () => new Transform({ transform, flush, construct: final }),
        failingTransform: () => new Transform({ transform: fails }),
        failingFlush: () => new Transform({ transform, flush: fails }),
        throwingFlush: () => new Transform({ transform, flush() { throw new Error('own'); } }),
        passThrough: () => new PassThrough(),
        gzip: () => zlib.createGzip(),
        brotli: () => zlib.createBrotliCompress(),
        gunzip: () => zlib.createGunzip(),
        hash: () => crypto.createHash('sha256'),
        cipher: () => crypto.createCipheriv('aes-128-cbc', Buffer.alloc(16), Buffer.alloc(16)),
        generator: () => Duplex.from(async function* (chunks) { yield* chunks; yield 'tail'; }),
        composed: () => compose(new Transform({ transform, flush }), new PassThrough()),
        duplex: () => new Duplex({ read() {}, write(chunk, _, done) { this.push(chunk); done(); }, final(done) { this.push(null); final(done); } }),
      };
      async function runAll(follow) {
        const results = {};
        for (const [name, make] of Object.entries(cases)) {
          log = [];
          const [stream, hash, events] = [follow(make()), crypto.createHash('md5'), []];
          for (const event of ['finish', 'end', 'error', 'close']) stream.on(event, () => events.push(event));
          const source = Readable.from(name === 'gunzip' ? [zlib.gzipSync(Buffer.concat(text))] : text);
          const sink = new Writable({ write: (chunk, _, done) => (hash.update(chunk), setImmediate(done)) });
          const error = await pipeline(follow(source), stream, follow(sink)).then(() => null, ({ message }) => message);
          await delay(5);
          results[name] = { log, events: events.sort(), error, output: hash.digest('hex') };
        }
        return results;
      }
      print([await runAll((stream) => stream), await runAll((stream) => domain().stage('s').stream(stream))]);`);
    expect(bare.flush).toMatchObject({ log: ['transform', 'transform', 'transform', 'flush'], error: null });
    expect(staged).toEqual(bare);
  });

  test('a stream given to input() or output() is still destroyed by an abort or a failing sink', async ({
    project,
  }) => {
    const results = await project.evaluate(`${start}
      import { PassThrough, Writable } from 'node:stream';
      import { pipeline } from 'node:stream/promises';
      const results = [];
      for (const method of ['input', 'output']) for (const error of [null, new RangeError()]) {
        const [source, alive] = [new PassThrough(), setTimeout(() => {}, 5000)];
        source.write('a');
        const sink = new Writable({ write: (_, __, done) => done(error) });
        const name = await pipeline(domain().stage('s')[method](source), sink, { signal: AbortSignal.timeout(error ? 4000 : 20) }).catch(({ name }) => name);
        results.push(name + ' ' + source.destroyed);
        clearTimeout(alive);
      }
      print(results);`);
    expect(results).toEqual(['AbortError true', 'RangeError true', 'AbortError true', 'RangeError true']);
  });

  test('a stream may be given to a stage again and again', async ({ project }) => {
    const { stdout, stderr } = await project.succeed(
      project.program(`${start}
      import { PassThrough } from 'node:stream';
      const [stream, stage] = [new PassThrough({ highWaterMark: 1e6 }), domain().stage('s')];
      for (let i = 0; i < 10_000; i++) stage.input(stage.stream(stream)).write('a');
      print(Buffer.concat(await stream.end().toArray()).length);`),
    );
    expect([stdout, stderr]).toEqual(['10000\n', '']);
  });

  test("wrappers keep a function's and a promise's properties, and start a frozen thenable once", async ({
    project,
  }) => {
    const results = await project.evaluate(`${start}
      import { execFile } from 'node:child_process';
      import { promisify } from 'node:util';
      const range = domain().range('r');
      const job = range.wrapAsync(() => {
        const own = new Promise((resolve) => setTimeout(() => resolve([own.progress++, own.isCancelled]), 5));
        return Object.assign(own, { progress: 0, cancel() { this.isCancelled = true; }, [Symbol.for('tag')]: 7 });
      })();
      job.cancel();
      let starts = 0;
      await range.wrapAsync(() => Object.freeze({ then: (ok) => ok(++starts) }))();
      print([await promisify(range.wrap(execFile))('echo', ['a']), await job, job.progress, job[Symbol.for('tag')], starts]);`);
    expect(results).toEqual([{ stdout: 'a\n', stderr: '' }, [0, true], 1, 7, 1]);
  });

  test('a stream is patched only while it is open and recorded, and a thenable until it is awaited', async ({
    project,
  }) => {
    const [ownAtFirst, ownWhileRecording, ownAfterStop, ownAfterClose, thens] = await project.evaluate(`${start}
      import { Duplex, PassThrough, Readable, Writable } from 'node:stream';
      import zlib from 'node:zlib';
      const stage = domain().stage('s');
      const streams = [new PassThrough(), new Readable({ read() {} }), new Writable({ write() {} }), new Duplex({ read() {}, write() {} }), zlib.createGzip()];
      const METHODS = ['_read', '_write', '_writev', '_final', '_transform', '_flush', 'push'];
      const methodsOf = (stream) => METHODS.map((name) => Object.getOwnPropertyDescriptor(stream, name)).map((own) => own?.get ?? own?.value);
      const bare = streams.map(methodsOf);
      const patched = () => streams.filter((stream, index) => methodsOf(stream).some((method, at) => method !== bare[index][at])).length;
      streams.forEach((stream) => stage.stream(stream));
      const counts = [patched()];
      const thenable = new (class { then(ok) { ok(1); } })();
      const thens = [Object.hasOwn(stage.wait(thenable), 'then'), await thenable, Object.hasOwn(thenable, 'then')];
      failureOf(startCapture); counts.push(patched());
      stopCapture(); counts.push(patched());
      startCapture();
      await Promise.all(streams.map((stream) => once(stream.destroy(), 'close')));
      print([...counts, patched(), thens]);`);
    expect([ownAtFirst, ownWhileRecording, ownAfterStop, ownAfterClose]).toEqual([start ? 5 : 0, 5, 0, 0]);
    expect(thens).toEqual([start !== '', 1, false]);
  });

  test('stages add one close listener to a stream between them', async ({ project }) => {
    const listeners = await project.evaluate(`${start}
      import { PassThrough } from 'node:stream';
      const stream = domain().stage('b').input(domain().stage('a').stream(new PassThrough()));
      stream.pipe(new PassThrough());
      print(stream.listenerCount('close'));`);
    expect(listeners).toBe(1);
  });

  test('a beforeExit handler that stops and starts captures runs once', async ({ project }) => {
    const runs = await project.evaluate(`${start}
      let runs = 0;
      process.on('beforeExit', () => ++runs < 10 && (stopCapture(), startCapture())).on('exit', () => print(runs));`);
    expect(runs).toBe(1);
  });

  test("a frozen thenable comes back as the program's own", async ({ project }) => {
    const results = await project.evaluate(`${start}
      class Query { #rows = 3; count() { return this.#rows; } then(ok) { ok(this.#rows); } }
      const query = Object.freeze(new Query());
      const returned = [domain().range('r').wrapAsync(() => query)(), domain().stage('s').wait(query), nameNewThreads('t', () => query)];
      print([returned.map((each) => each === query), returned[0].count(), await returned[0], await domain().range('r').runAsync(() => query)]);`);
    expect(results).toEqual([[true, true, true], 3, 3, 3]);
  });

  test("a synchronous program ends without running its unref'd timer", async ({ project }) => {
    project.write(
      'job.cjs',
      `const { startCapture } = require('framescope'); ${start}
      setTimeout(() => process.exit(3), 1).unref();
      for (const end = Date.now() + 20; Date.now() < end; );`,
    );
    expect((await project.run([project.node, 'job.cjs'])).status).toBe(0);
  });

  test('a rejection that nobody handles surfaces once, and a handled one not at all', async ({ project }) => {
    const unhandled = await project.evaluate(`${start}
      const unhandled = [];
      process.on('unhandledRejection', (error) => unhandled.push(error));
      const [range, stage] = [domain().range('r'), domain().stage('s')];
      const fail = async (name) => { await delay(1); throw name; };
      const ways = { wrapAsync: range.wrapAsync(fail), runAsync: (name) => range.runAsync(() => fail(name)), wait: (name) => stage.wait(fail(name)) };
      for (const [name, way] of Object.entries(ways)) { way(name); await way('handled').catch(() => {}); }
      await delay(20);
      print(unhandled);`);
    expect(unhandled).toEqual(['wrapAsync', 'runAsync', 'wait']);
  });
});
