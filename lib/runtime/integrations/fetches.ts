// Outgoing requests that no frame holds. They are no frames themselves, but a whole run may wait for them.
import type { ClientRequest, IncomingMessage } from 'node:http';
import { attempt } from '../../base/errors.js';
import { today } from '../addon/clock.js';
import { observeMethod } from '../instrument/intercept.js';
import { openCallOf } from '../links/context.js';
import { links } from '../links/links.js';
import { hostOf, nameOfRequest, type UndiciRequest } from '../links/sources.js';
import { callerNoters } from './callers.js';
import { isHeard, note, noteOnce } from './recording.js';

const MOST_FETCHES = 10_000;

export function followFetches(): void {
  const underWay = new WeakMap<object, { name: string; startedAtMs: number }>();
  const noteCallerOf = callerNoters(noteOnce);
  let left = MOST_FETCHES;

  function begin(request: object, method: string, host: string): void {
    if (left === 0 || !isHeard() || (links && openCallOf(links.current))) return;
    left--;
    const name = nameOfRequest(method, host);
    underWay.set(request, { name, startedAtMs: today().getTime() });
    noteCallerOf(name);
  }

  function end({ request }: { request: object }): void {
    const begun = underWay.get(request);
    if (begun) note({ type: 'fetch', ...begun, elapsedMs: Math.max(0, today().getTime() - begun.startedAtMs) });
    underWay.delete(request);
  }

  const channels: Record<string, (message: never) => void> = {
    'undici:request:create': ({ request }: { request: UndiciRequest }) =>
      begin(request, request.method, String(request.origin)),
    'undici:request:trailers': end,
    'undici:request:error': end,
    'http.client.request.error': end,
    'http.client.request.start': ({ request }: { request: ClientRequest }) =>
      begin(request, request.method, hostOf(request)),
    // This fires at the headers. The program could see a listener for the body's end, so `push` is watched instead.
    'http.client.response.finish': ({ request, response }: { request: object; response: IncomingMessage }) => {
      if (underWay.has(request))
        observeMethod(response, 'push', 'before', (_, chunk) => chunk === null && end({ request }));
    },
  };
  const { subscribe } = process.getBuiltinModule('node:diagnostics_channel');
  for (const [name, hear] of Object.entries(channels))
    subscribe(name, (message) => attempt(() => hear(message as never)));
}
