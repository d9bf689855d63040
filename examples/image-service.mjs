// An HTTP service that makes thumbnails with sharp, and a second process that sends it requests.
// It knows nothing of framescope.
//   framescope run --budget 100 -- node examples/image-service.mjs [--variant pool|block|large] [--seconds 4]
// pool: passwords are hashed on libuv's threads, which sharp needs too.
// block: an access log is compressed on the event loop.
// large: a few uploads have a hundred times the pixels.
import { fork } from 'node:child_process';
import { pbkdf2, pbkdf2Sync, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, get } from 'node:http';
import { setInterval as every } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { gzipSync } from 'node:zlib';

const { values } = parseArgs({
  options: { variant: { type: 'string' }, seconds: { type: 'string', default: '4' }, port: { type: 'string' } },
});
const REQUESTS_A_SECOND = 40;

/**
 * Requests come at their own pace, as real ones do, however slowly they are answered.
 * @returns {Promise<void>}
 */
async function sendRequests() {
  let sent = 0;
  for await (const port of every(1000 / REQUESTS_A_SECOND, values.port)) {
    if (++sent > REQUESTS_A_SECOND * Number(values.seconds)) break;
    const path = values.variant === 'large' && sent % 50 === 0 ? '/large' : '/small';
    get({ host: '127.0.0.1', port, path }, (response) => response.resume());
  }
}

/** @returns {number} as many as take about 200 ms on this machine, which is twice a thumbnail's budget */
function hashRounds() {
  const trialsMs = [0, 1, 2].map(() => {
    const start = performance.now();
    pbkdf2Sync('password', 'salt', 20_000, 32, 'sha256');
    return performance.now() - start;
  });
  return Math.round((20_000 * 200) / Math.min(...trialsMs));
}

/**
 * @param {string} log
 * @returns {Buffer}
 */
function rotateAccessLog(log) {
  return gzipSync(log);
}

/** @returns {Promise<void>} */
async function serve() {
  const { default: sharp } = await import('sharp');
  const photo = (/** @type {number} */ width, /** @type {number} */ height) =>
    sharp(randomBytes(3 * width * height), { raw: { width, height, channels: 3 } })
      .png({ compressionLevel: 1 })
      .toBuffer();
  // Small enough that a slow machine keeps up too. Overload would be a second fault.
  const small = await photo(400, 300);
  const uploads = { '/small': small, '/large': values.variant === 'large' ? await photo(4000, 3000) : small };

  const accessLog = randomBytes(4 << 20).toString('hex');
  const rounds = values.variant === 'pool' ? hashRounds() : 0;
  const chores = {
    pool: () => Array.from({ length: 4 }, () => pbkdf2('password', 'salt', rounds, 32, 'sha256', () => undefined)),
    block: () => rotateAccessLog(accessLog),
  };
  let requests = 0;
  const server = createServer(async ({ url }, response) => {
    if (values.variant in chores && ++requests % 60 === 0) setImmediate(chores[values.variant]);
    const jpeg = await sharp(uploads[url]).resize(200).jpeg().toBuffer();
    response.writeHead(200, { 'content-type': 'image/jpeg' }).end(jpeg);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');

  await once(fork(new URL(import.meta.url), [...process.argv.slice(2), '--port', server.address().port]), 'exit');
  server.close();
}

if (![undefined, 'pool', 'block', 'large'].includes(values.variant))
  throw new Error('--variant is pool, block or large.');
await (values.port ? sendRequests() : serve());
