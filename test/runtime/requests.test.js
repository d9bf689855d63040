// Servers and pools of workers, in programs that are not changed for us.
import { readFileSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { scopeNamed, test } from '../support/project.js';
import { NODE_VERSIONS, needProgram, nodeOf } from '../support/tools.js';
import { callCounts, linkLibraries, rowsOf, unchanged, underRun, underRunAlike } from '../support/unchanged.js';

const LISTEN = `
  const http = await load('http');
  async function listen(server) {
    await once(server.listen(0, '127.0.0.1').unref(), 'listening');
    return '127.0.0.1:' + server.address().port;
  }`;

const labelsOf = (rows) =>
  rows.map((row) => ['method', 'path', 'status'].map((name) => row[`label:${name}`]).join(' '));
const namesIn = (steps) => steps.flatMap(({ name, steps: inner = [] }) => [name, ...namesIn(inner)]);

const HANDLER = `
  async function handle(request, response) {
    let body = '';
    request.on('data', (chunk) => (body += chunk)).on('end', () => {
      response.statusCode = Number(/^\\/(\\d+)/.exec(request.url)?.[1] ?? 200);
      setTimeout(() => response.end(body + response.listenerCount('close')), request.url.includes('slow') ? 300 : 0);
    });
  }
  const targets = ['/a.png?w=64&token=hunter2', '/404', '/b/slow.png', '/503', '/c.png', '/d.png'];`;

const CLIENTS = {
  http: `const host = await listen(http.createServer(handle));
    const ask = async (path) => (await fetch('http://' + host + path, { method: 'POST', body: 'pixels' })).text();`,
  https: `const https = await load('https');
    const host = await listen(https.createServer({ key: fs.readFileSync('key.pem'), cert: fs.readFileSync('cert.pem') }, handle));
    const ask = async (path) => String(await (await once(https.request('https://' + host + path, { method: 'POST', rejectUnauthorized: false }).end('pixels'), 'response'))[0].toArray());`,
  http2: `const http2 = await load('http2');
    const session = http2.connect('http://' + (await listen(http2.createServer(handle))));
    const ask = async (path) => String(await session.request({ ':path': path, ':method': 'POST' }).end('pixels').toArray());
    var finish = () => session.close();`,
};

describe.for(NODE_VERSIONS)('on Node %s', (version) => {
  test.for(Object.keys(CLIENTS))('each request of %s is a frame with its labels', async (kind, { project, skip }) => {
    project.node = nodeOf(skip, version);
    const certificate =
      'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key.pem -out cert.pem';
    if (kind === 'https') await project.succeed([needProgram(skip, 'openssl'), ...certificate.split(' ')]);
    const source = `${LISTEN} ${HANDLER} ${CLIENTS[kind]}
      const answers = [];
      for (const target of targets) answers.push(await ask(target));
      if (typeof finish === 'function') finish();
      print(answers);`;
    const { report, rows } = await underRunAlike(project, unchanged(project, source));
    expect(labelsOf(await rows())).toEqual([
      'POST /a.png?w=64&token=*** 200',
      'POST /404 404',
      'POST /b/slow.png 200',
      'POST /503 503',
      'POST /c.png 200',
      'POST /d.png 200',
    ]);
    expect(report.scopes[0]).toMatchObject({ name: 'http:request', failed: 1 });
    expect(report.scopes[0].slowest[0].steps[0].kind).toBe('timer');
    expect(report.findings[0].headline).toMatch(/requests \w+ slow\. .*waited longer for a timer \(.*; \/b\/slow\.png/);
    expect(report.findings.find(({ code }) => code === 'failed').headline).toBe('1 of 6 requests failed (/503).');
  });

  test("beside OpenTelemetry's instrumentation, its spans and the answers stay the same", async ({ project, skip }) => {
    project.node = nodeOf(skip, version);
    linkLibraries(project, '@opentelemetry');
    const source = `
      const { NodeTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } = require('@opentelemetry/sdk-trace-node');
      const exporter = new InMemorySpanExporter();
      new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();
      new (require('@opentelemetry/instrumentation-http').HttpInstrumentation)().enable();
      ${LISTEN}
      const get = async (url) => String(await (await once(http.get(url), 'response'))[0].toArray());
      const origin = await listen(http.createServer(({ url }, response) => response.end(url)));
      const proxy = await listen(http.createServer(async ({ url }, response) => response.end(await get('http://' + origin + '/inner' + url))));
      for (const path of ['/a.png', '/b.png']) hash.update(await get('http://' + proxy + path));
      await delay(50);
      const spans = exporter.getFinishedSpans();
      const parentOf = ({ parentSpanContext }) => spans.find((each) => each.spanContext().spanId === parentSpanContext?.spanId);
      const depthOf = (span) => (span ? 1 + depthOf(parentOf(span)) : 0);
      print({ hash: hash.digest('hex'), spans: spans.map((span) => span.kind + ' ' + depthOf(span)).sort() });`;
    const { report, facts } = await underRunAlike(project, unchanged(project, source, 'require'));
    expect(facts.spans).toEqual(['1 2', '1 2', '1 4', '1 4', '2 1', '2 1', '2 3', '2 3']);
    expect(callCounts(report)).toEqual({ 'http:request': 4 });
    const outer = report.scopes[0].slowest.find(({ labels }) => labels.path === '/b.png');
    expect(outer.steps).toContainEqual(expect.objectContaining({ kind: 'request', labels: { path: '/inner/b.png' } }));
  });
});

test('a stream, an upgrade and an abort are no slow frames, and a budget holds for the rest', async ({ project }) => {
  const source = `${LISTEN}
    const server = http.createServer(async ({ url }, response) => {
      if (url === '/never') return;
      for (let part = 0; url === '/film.mp4' && part < 4; part++) (response.write('part'), await delay(300));
      if (url === '/late.png') await delay(700);
      response.end();
    });
    server.on('upgrade', (_, socket) => socket.write('HTTP/1.1 101 OK\\r\\nUpgrade: a\\r\\nConnection: Upgrade\\r\\n\\r\\n'));
    const host = await listen(server);
    const get = async (path, options) => (await fetch('http://' + host + path, options)).text();
    await get('/first.png');
    const [, socket] = await once(http.get('http://' + host, { headers: { upgrade: 'a', connection: 'upgrade' } }), 'upgrade');
    await Promise.all([get('/film.mp4'), get('/late.png'), get('/never', { signal: AbortSignal.timeout(900) }).catch(() => {})]);
    await get('/last.png');
    process.exit();`;
  const { report, rows } = await underRun(project, unchanged(project, source), '--budget', '500');
  expect(callCounts(report)).toEqual({ 'http:request': 4, 'http:response': 1, 'http:aborted': 1 });
  expect(scopeNamed(report, 'http:aborted').metrics.elapsed.max).toBeGreaterThan(500e6);
  expect(report.warnings.find(({ code }) => code === 'aborted').message).toMatch(/^The client of \/never left after/);
  expect(scopeNamed(report, 'http:request').late.calls).toBe(1);
  // On a busy machine, loading fetch() stalls the loop.
  const findings = report.findings.filter(({ code }) => code !== 'stall');
  expect(findings.map(({ labels }) => labels?.path)).toEqual(['/late.png']);
  expect(rowsOf(await rows(), 'http:response')[0].elapsed).toBeGreaterThan(1e9);
  expect(report.openCalls).toEqual([]);
});

test('requests on one connection at once are siblings, and a slow upload is named', async ({ project }) => {
  const source = `${LISTEN}
    const host = await listen(http.createServer(async (request, response) => {
      await request.toArray();
      await delay(request.url === '/a' ? 100 : 0);
      response.end();
    }));
    const socket = (await load('net')).connect(host.split(':')[1], '127.0.0.1').resume();
    socket.write('GET /a HTTP/1.1\\r\\nHost: h\\r\\n\\r\\nGET /b HTTP/1.1\\r\\nHost: h\\r\\n\\r\\n');
    socket.write('PUT /c HTTP/1.1\\r\\nHost: h\\r\\nConnection: close\\r\\nContent-Length: 2\\r\\n\\r\\n1');
    await delay(400);
    socket.write('2');
    await once(socket, 'close');`;
  const { report } = await underRun(project, unchanged(project, source));
  const steps = Object.fromEntries(report.scopes[0].slowest.map(({ labels, steps }) => [labels.path, steps]));
  expect(Object.keys(steps).sort()).toEqual(['/a', '/b', '/c']);
  expect(steps['/c'][0].name).toBe("the request's body");
  expect(namesIn(Object.values(steps).flat())).not.toContain('http:request');
});

test("the jobs that name libuv's threads are no steps of the first request", async ({ project }) => {
  linkLibraries(project, 'sharp');
  const source = `${LISTEN}
    const [sharp, create] = [await load('sharp'), { width: 200, height: 100, channels: 3, background: 'teal' }];
    const host = await listen(http.createServer(async (_, response) => response.end(await sharp({ create }).png().toBuffer())));
    await (await fetch('http://' + host)).arrayBuffer();`;
  const { path } = await underRun(project, unchanged(project, source));
  await project.cliOk('export', path, '--format', 'trace', '-o', 'trace.json');
  const names = JSON.parse(readFileSync(project.path('trace.json'), 'utf8')).traceEvents.map(({ name }) => name);
  expect(names).toContain('sharp');
  expect(names.filter((name) => name === 'addon' || name === 'framescope')).toEqual([]);
});

test('a handler that reads, decodes, filters in piscina, encodes and uploads needs no --wrap', async ({ project }) => {
  linkLibraries(project, 'sharp', 'piscina');
  project.write(
    'filter.mjs',
    `export default function sharpen({ data, ms }) { for (const end = Date.now() + ms; Date.now() < end; ); return data; }`,
  );
  const source = `${LISTEN}
    const [sharp, Piscina] = [await load('sharp'), await load('piscina')];
    await sharp({ create: { width: 200, height: 100, channels: 3, background: 'teal' } }).png().toFile('in.png');
    const pool = new Piscina({ filename: process.cwd() + '/filter.mjs', minThreads: 1, maxThreads: 1 });
    const store = await listen(http.createServer(async (request, response) => (await request.toArray(), response.end())));
    const host = await listen(http.createServer(async ({ url }, response) => {
      const { data, info } = await sharp(await fs.promises.readFile('in.png')).raw().toBuffer({ resolveWithObject: true });
      const filtered = await pool.run({ data, ms: url === '/photo-7.png' ? 600 : 2 });
      const body = await sharp(filtered, { raw: info }).jpeg().toBuffer();
      await fetch('http://' + store + '/bucket' + url, { method: 'PUT', body });
      response.end(body);
    }));
    for (let index = 0; index < 12; index++) hash.update(Buffer.from(await (await fetch('http://' + host + '/photo-' + index + '.png')).arrayBuffer()));
    await pool.destroy();
    print(hash.digest('hex'));`;
  const { report } = await underRunAlike(project, unchanged(project, source));
  expect(callCounts(report)).toMatchObject({ 'http:request': 24, 'sharp:pipeline': 25, 'piscina:run': 12 });
  const slow = scopeNamed(report, 'http:request').slowest.find(({ labels }) => labels.path === '/photo-7.png');
  expect(namesIn(slow.steps)).toEqual(
    expect.arrayContaining(['fs', 'sharp:pipeline', 'piscina:run', 'worker', expect.stringMatching(/^PUT 127/)]),
  );
  const finding = report.findings.find(({ labels }) => labels?.path === '/photo-7.png');
  expect(finding).toMatchObject({ scope: 'http:request', function: { name: 'sharpen' } });
  expect(finding.headline).toContain('for a worker to finish in piscina:run');
});

test.for(['piscina', 'tinypool'])(
  "%s's tasks are frames, with the starts of their workers",
  async (name, { project }) => {
    linkLibraries(project, name);
    project.write(
      'task.mjs',
      `await new Promise((done) => setTimeout(done, 100)); export default (n) => { if (n < 0) throw new Error('own'); return n; };`,
    );
    const source = `
    const Pool = await load('${name}');
    const results = [];
    for (const n of [1, 2, 3, -1]) {
      const pool = new Pool({ filename: process.cwd() + '/task.mjs', minThreads: 0, maxThreads: 1 });
      results.push(await pool.run(n).catch(({ message }) => message));
      await pool.destroy();
    }
    print(results);`;
    const { report } = await underRunAlike(project, unchanged(project, source));
    expect(report.scopes).toMatchObject([{ name: `${name}:run`, calls: 4, failed: 1 }]);
    for (const { steps } of report.scopes[0].slowest)
      expect(steps[0]).toMatchObject({ kind: 'start', name: 'worker start' });
    expect(report.findings.find(({ code }) => code === 'thread-pool').message).toMatch(
      /waited for a worker to start .* [34] workers started.* Try keeping workers alive/,
    );
  },
);
