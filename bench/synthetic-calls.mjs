// A program that makes many short calls, for `framescope run`. Each shape takes its own path through the reader.
//   node bench/synthetic-calls.mjs frames|spans|requests|journey CALLS
import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { setImmediate as turn } from 'node:timers/promises';
import { domain } from 'framescope';

const [shape, calls] = [process.argv[2], Number(process.argv[3])];
const app = domain('app');

/**
 * A few microseconds, so that the rings keep up, and now and then a slow frame.
 * @param {number} id
 * @returns {number}
 */
function work(id) {
  let sum = 0;
  for (let step = id % 50_000 === 25_000 ? 5e6 : 1500; step > 0; step--) sum += Math.sqrt(step);
  return sum;
}

/** @type {Record<string, () => Promise<void>>} */
const SHAPES = {
  async frames() {
    const decode = app.frames('decode', { fields: ['bytes'] });
    for (let id = 0; id < calls; id++) {
      decode.begin(id);
      decode.set('bytes', work(id) % 4096);
      decode.end();
      if (id % 1000 === 0) await turn();
    }
  },

  async spans() {
    const request = app.frames('request', { labels: ['method', 'path'] });
    /** @type {(id: number) => Promise<void>} */
    const serve = (id) =>
      request.runAsync(id, async (span) => {
        span.label('method', id % 5 === 0 ? 'POST' : 'GET');
        span.label('path', `/images/${id % 5000}`);
        await turn();
        work(id);
      });
    for (let id = 0; id < calls; id += 4) await Promise.all([id, id + 1, id + 2, id + 3].map(serve));
  },

  // The client is in the same process, and sends several requests at a time.
  async requests() {
    const server = createServer((request, response) => {
      response.end(String(work(served++)));
      if (served >= calls) client.end();
      else if (served % 20 === 0) ask();
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const client = connect(server.address().port, '127.0.0.1').resume();
    let served = 0;
    /** @type {(step: number) => string} */
    const requestAt = (step) => `GET /${step % 5 ? 'images' : 'users'}/${served + step} HTTP/1.1\r\nHost: a\r\n\r\n`;
    const ask = () => client.write(Array.from({ length: 20 }, (_, step) => requestAt(step)).join(''));
    ask();
    await once(client, 'close');
    server.close();
  },

  async journey() {
    const names = ['decode', 'filter', 'encode'];
    const steps = names.map((name) => app.frames(name));
    app.journey('video', { steps: names });
    for (let id = 0; id < calls / steps.length; id++) {
      for (const [index, step] of steps.entries()) {
        step.begin(id);
        work(id + 1000 * index);
        step.end();
      }
      if (id % 300 === 0) await turn();
    }
  },
};

await SHAPES[shape]();
console.log('ended');
