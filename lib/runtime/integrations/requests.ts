// Each request of an HTTP server is a frame. It lasts from its headers' arrival until its answer begins to leave.
//
//   headers ─ the handler ─ the first bytes ─ more bytes ─ the end
//   └──── http:request ────┘└──────── http:response ───────────┘
//
// How long the rest takes is up to the client and the length of the film, so that is only a range.
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { IncomingHttpHeaders, ServerHttp2Stream } from 'node:http2';
import { attempt } from '../../base/errors.js';
import { maskTarget } from '../../base/masking/targets.js';
import { formatTime } from '../../base/numbers.js';
import { nowMs } from '../addon/clock.js';
import { observeMethod } from '../instrument/intercept.js';
import { boundedLabel } from '../instrument/labels.js';
import { sendTimedCall } from '../instrument/post.js';
import type { Trace } from '../instrument/trace.js';
import { currentCallback, NOBODYS } from '../links/context.js';
import { hiddenField } from '../links/hidden-field.js';
import { links } from '../links/links.js';
import { lazyScope, noteOnce } from './recording.js';

const SERVER_ERRORS_FROM = 500;
const MOST_NAMED_ABORTS = 2;

const requests = lazyScope('http', 'request', {
  fields: [],
  meaning: { noun: 'request', roles: { method: 'kind', path: 'path', status: 'class' } },
});
const responses = lazyScope('http', 'response', { meaning: { roles: { path: 'path' } } });
const aborts = lazyScope('http', 'aborted');

let namedAborts = 0;

class Served {
  #rest: Trace | undefined;
  #answeredIn = -1;
  readonly #startMs = nowMs();

  constructor(
    readonly request: Trace,
    readonly path: string,
  ) {}

  answer(status: unknown, goesOn: boolean): void {
    // An answer that is written and ended in one go is no stream.
    if (!goesOn && this.#answeredIn === currentCallback()) this.#rest?.discard();
    if (!this.request.isOpen) return;
    this.#answeredIn = currentCallback();
    this.request.describe({ status: String(status) });
    this.request.finish(Number(status) >= SERVER_ERRORS_FROM);
    if (!goesOn) return;
    // The response's span must not become a step of whatever call wrote the first bytes.
    const outer = links?.current;
    links?.enter(NOBODYS);
    this.#rest = responses()?.trace(undefined, (rest) => rest);
    if (outer) links?.enter(outer);
    this.#rest?.describe({ path: this.path });
  }

  /** A request without an answer by now was left by its client. Its time says nothing of the server. */
  close(): void {
    this.#rest?.finish();
    if (!this.request.isOpen) return;
    this.request.discard();
    const [scope, waitedNs] = [aborts(), 1e6 * (nowMs() - this.#startMs)];
    if (scope) sendTimedCall(scope.address, 0, undefined, -waitedNs, waitedNs);
    if (namedAborts++ >= MOST_NAMED_ABORTS) return;
    const message = `The client of ${boundedLabel(this.path)} left after ${formatTime(waitedNs)}, before any answer. Such requests are not judged, and http:aborted counts them.`;
    noteOnce({ type: 'warning', code: 'aborted', message });
  }
}

const served = hiddenField<Served>();

/** What calls back with the pieces of a request's body. */
interface BodySource {
  resource: object;
  isRead: () => boolean;
}

/** The rest of the running callback is the request's code, and so are those that bring its body. */
function serve(answer: object, method: string, target: string, body: BodySource | false): void {
  const scope = requests();
  if (!scope || !links) return;
  links.follow();
  // A connection may bring the next request while the last is still open.
  links.resume(NOBODYS);
  const [request, path] = [scope.openTrace(undefined), maskTarget(target)];
  request.describe({ method, path });
  served.set(answer, new Served(request, path));
  // Without hooks nothing would see the callback end, so the request's context is left at once.
  if (!links.isFollowed) links.enter(NOBODYS);
  else if (body) links.lend(body.resource, "the request's body", body.isRead);
}

/** A listener of ours would show, and could bring on Node's warning of too many. */
function followAnswers(prototype: object, statusOf: (answer: never) => unknown): void {
  for (const method of ['write', 'flushHeaders', 'end']) {
    observeMethod(prototype, method, 'after', (answer) =>
      served.get(answer)?.answer(statusOf(answer), method !== 'end'),
    );
  }
  observeMethod(prototype, 'emit', 'before', (answer, event) => {
    if (event === 'finish') served.get(answer)?.answer(statusOf(answer), false);
    if (event === 'close' || event === 'aborted') served.get(answer)?.close();
  });
}

const followed = new WeakSet<object>();
const isNew = (prototype: object): boolean => !followed.has(prototype) && Boolean(followed.add(prototype));

let hasMetRequest = false;

function meetRequest({ request, response }: { request: IncomingMessage; response: ServerResponse }): void {
  if (!hasMetRequest) {
    hasMetRequest = true;
    const { prototype } = process.getBuiltinModule('node:http').ServerResponse;
    followAnswers(prototype, ({ statusCode }: ServerResponse) => statusCode);
  }
  const { headers, method = '', url = '' } = request;
  const hasBody = Number(headers['content-length']) > 0 || 'transfer-encoding' in headers;
  const parser = hasBody && process.getBuiltinModule('node:async_hooks').executionAsyncResource();
  serve(response, method, url, parser && { resource: parser, isRead: () => request.complete });
}

function meetStream(stream: ServerHttp2Stream, { ':method': method, ':path': path }: IncomingHttpHeaders): void {
  // CONNECT is HTTP/2's upgrade, and opens a tunnel.
  if (method === 'CONNECT') return;
  const prototype = Object.getPrototypeOf(stream) as object;
  // Until the headers are sent, the status is Node's default of 200.
  const statusOf = ({ headersSent, sentHeaders }: ServerHttp2Stream): unknown =>
    headersSent ? sentHeaders[':status'] : 200;
  if (isNew(prototype)) {
    followAnswers(prototype, statusOf);
    // HTTP/2 always sends headers at once, so they count as the answer only for an event stream.
    observeMethod(prototype, 'respond', 'after', (own: ServerHttp2Stream) => {
      if (String(own.sentHeaders['content-type']).startsWith('text/event-stream'))
        served.get(own)?.answer(statusOf(own), true);
    });
  }
  const key = Object.getOwnPropertySymbols(stream).find(({ description }) => description === 'kHandle');
  const handle = !stream.endAfterHeaders && key !== undefined && (Reflect.get(stream, key) as object);
  serve(stream, String(method), String(path), handle && { resource: handle, isRead: () => stream.readableEnded });
}

/** Before Node 22.17 no channel tells of HTTP/2's streams, so its servers are met at their connections. */
function meetConnection({ socket }: { socket: { server?: object } }): void {
  const { server } = socket;
  if (!server || !('updateSettings' in server)) return;
  const prototype = Object.getPrototypeOf(server) as object;
  if (!isNew(prototype)) return;
  observeMethod(prototype, 'emit', 'before', (_, event, stream, headers) => {
    if (event === 'stream') meetStream(stream as ServerHttp2Stream, headers as IncomingHttpHeaders);
  });
}

export function followRequests(): void {
  const { subscribe } = process.getBuiltinModule('node:diagnostics_channel');
  subscribe('http.server.request.start', (message) => attempt(() => meetRequest(message as never)));
  subscribe('net.server.socket', (message) => attempt(() => meetConnection(message as never)));
}
