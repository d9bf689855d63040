import { once } from 'node:events';
import { createServer } from 'node:http';

/**
 * Starts a server on this machine, which does not keep the program alive.
 * @param {import('node:http').RequestListener} handler
 * @returns {Promise<string>} its origin
 */
export async function listen(handler) {
  const server = createServer(handler).listen(0, '127.0.0.1').unref();
  await once(server, 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}
