// One side of the benchmarks of bench/auto.mjs that need a process to themselves.
// It serves requests of about 5 ms, and answers a message with the milliseconds that so many calls of fillRect took.
import { pbkdf2Sync } from 'node:crypto';
import { createRequire } from 'node:module';
import { createCanvas } from '@napi-rs/canvas';

if (process.argv[3] === 'otel') {
  const { NodeTracerProvider } = await import('@opentelemetry/sdk-trace-node');
  new NodeTracerProvider().register();
  new (await import('@opentelemetry/instrumentation-http')).HttpInstrumentation().enable();
}
const { createServer } = createRequire(import.meta.url)('http');
const iterations = Number(process.argv[2]);

const server = createServer(async (request, response) => {
  await null;
  response.end(pbkdf2Sync(request.url, 'salt', iterations, 32, 'sha256'));
});
server.listen(0, '127.0.0.1', () => process.send(server.address().port));

const pen = createCanvas(64, 64).getContext('2d');
process.on('message', (/** @type {number} */ calls) => {
  pen.reset();
  const start = performance.now();
  for (let call = 0; call < calls; call++) pen.fillRect(call & 63, 0, 1, 1);
  process.send(performance.now() - start);
});
