// The things that call a span back: timers, sockets, requests and children. Each is reported to the addon as a wait
// when it calls back. Jobs in libuv's pool need nothing here, since the addon hears of those itself.
import type { ChildProcess } from 'node:child_process';
import type { ClientRequest } from 'node:http';
import { maskTarget } from '../../base/masking/targets.js';
import { maskUrl } from '../../base/masking/urls.js';
import { maskByShape, programOf } from '../../base/secrets.js';
import { SEPARATOR } from '../../protocol/labels.js';
import { CALLS_BACK, LINK_KINDS, type LinkKind } from '../../protocol/links.js';
import { nowMs } from '../addon/clock.js';
import type { Addon } from '../addon/types.js';
import { boundedLabel } from '../instrument/labels.js';
import { type Context, type Flow, NOBODYS, openCallOf } from './context.js';
import { hiddenField } from './hidden-field.js';

/** What an async resource was made in and for. */
export interface Source {
  context: Context;
  /** A `tick` runs within the callback that queued it, and `other` tells of no wait. */
  kind: LinkKind | 'tick' | 'other';
  /** When it was made, or last called back. */
  sinceMs: number;
  /** Of a task: the callback of the event loop in which it was made. */
  madeIn?: number;
  text?: string;
  child?: ChildProcess;
  /** Of a resource that serves one call after another: whether it has finished with this one. */
  isOver?: () => boolean;
}

interface Timer {
  _idleTimeout?: number;
  _onTimeout?: object;
  _onImmediate?: object;
}

/** Whether it is a promise's `resolve`, so that something awaits the timer. */
const isResolver = (callback: object | undefined): boolean =>
  typeof callback === 'function' &&
  callback.name === '' &&
  Function.prototype.toString.call(callback).endsWith('[native code] }');

export interface UndiciRequest {
  origin: unknown;
  method: string;
  path: string;
}

const SOCKETS = ['TCPWRAP', 'TLSWRAP', 'PIPEWRAP', 'UDPWRAP', 'TCPCONNECTWRAP', 'PIPECONNECTWRAP', 'WRITEWRAP'];
// These resources serve many calls, so they do not belong to the call that happened to make them.
const SHARED = ['MESSAGEPORT', 'WORKER', 'TCPSERVERWRAP', 'PIPESERVERWRAP', 'HTTPINCOMINGMESSAGE', 'SIGNALWRAP'];

const KINDS = new Map<string, Source['kind'] | null>([
  ['TickObject', 'tick'],
  ['Microtask', 'tick'],
  ['Timeout', 'timer'],
  ['Immediate', 'timer'],
  ['HTTPCLIENTREQUEST', 'request'],
  ...SOCKETS.map((type) => [type, 'socket'] as const),
  ...SHARED.map((type) => [type, null] as const),
]);

const NOBODYS_TICK: Source = { context: NOBODYS, kind: 'tick', sinceMs: 0 };

/** `GET example.com`. The host may come with its scheme. */
export function nameOfRequest(method: string, host: string): string {
  const shownHost = maskUrl('http', host.replace(/^\w+:\/\/|\/$/g, '')).replace(/^http:\/\/|[/?#].*/gs, '');
  return boundedLabel(`${method} ${shownHost}`);
}

export const hostOf = (request: ClientRequest): string => String(request.getHeader('host') ?? request.host);

/** Its name, and then its path. */
const describeRequest = (method: string, host: string, path: string): string =>
  nameOfRequest(method, host) + SEPARATOR + boundedLabel(maskTarget(path));

export class Sources {
  readonly #field = hiddenField<Source | undefined>();
  // The child that is being spawned, whose pipes are made next.
  #spawning: Source | undefined;

  constructor(
    readonly native: Addon,
    readonly flow: Flow,
  ) {}

  of(resource: object): Source | undefined {
    const source = this.#field.get(resource);
    if (!source?.isOver?.()) return source;
    this.#field.set(resource, undefined);
    return undefined;
  }

  /** Until it `isOver`, a connection calls back for the code that is running. */
  lend(resource: object, text: string, isOver: () => boolean): void {
    this.#field.set(resource, { context: this.flow.current, kind: 'socket', sinceMs: nowMs(), text, isOver });
  }

  /** For a resource that has just been made, or is used again. */
  adopt(type: string, resource: object): Source | undefined {
    const [context, kind] = [this.flow.current, KINDS.get(type)];
    let source: Source | undefined;
    if (kind === 'tick') source = context === NOBODYS ? NOBODYS_TICK : { context, kind, sinceMs: 0 };
    else if (type === 'PIPEWRAP' && this.#spawning && this.#spawning.child?.pid === undefined) source = this.#spawning;
    else if (kind !== null && context !== NOBODYS) source = { context, kind: kind ?? 'other', sinceMs: nowMs() };
    if (source ?? this.of(resource)) this.#field.set(resource, source);
    return source;
  }

  /** A resource is about to call back. */
  announce(source: Source, resource: object): void {
    this.#spawning = undefined;
    if (source.kind === 'timer') {
      const { _idleTimeout, _onTimeout, _onImmediate } = resource as Timer;
      const name = _idleTimeout === undefined ? 'setImmediate' : '';
      source.text = isResolver(_onTimeout ?? _onImmediate) ? name : name + SEPARATOR + CALLS_BACK;
      this.#tell(source, true, _idleTimeout ?? 0);
    } else if (source.kind === 'request') {
      const { req } = resource as { req: ClientRequest };
      source.text ??= describeRequest(req.method, hostOf(req), req.path);
      this.#tell(source, true);
    } else if (source.child) {
      const { spawnargs, stdin } = source.child;
      source.text ??= boundedLabel(programOf(maskByShape(spawnargs)));
      // A child that the program writes to may have been waiting for the program.
      this.#tell(source, !(stdin as { bytesWritten?: number } | null)?.bytesWritten);
    } else if (source.kind === 'socket') {
      this.#tell(source, false);
    }
  }

  /** Reports a wait. Unless the source `worksAlone`, the wait counts only from when the call's own code last ran. */
  #tell(source: Source, worksAlone: boolean, dueAfterMs?: number): void {
    const call = openCallOf(source.context);
    if (!call) return;
    const agoMs = -source.sinceMs + (source.sinceMs = nowMs());
    const readyAgoMs = dueAfterMs === undefined ? undefined : agoMs - dueAfterMs;
    const kind = LINK_KINDS.indexOf(source.kind as LinkKind);
    this.native.addWait(call.handle, kind, source.text ?? '', worksAlone ? agoMs : undefined, readyAgoMs);
  }

  /** By the names of Node's diagnostics channels. */
  channels(): Record<string, (message: never) => void> {
    // On a connection that is used again, these come in the context of an earlier request.
    const onAnswer = ({ request }: { request: object }): void => {
      const source = this.of(request);
      if (source) this.#tell(source, true);
    };
    return {
      'undici:request:create': ({ request }: { request: UndiciRequest }) => {
        const context = this.flow.current;
        if (!openCallOf(context)) return;
        const text = describeRequest(request.method, String(request.origin), request.path);
        this.#field.set(request, { context, kind: 'request', sinceMs: nowMs(), text });
      },
      'undici:request:headers': onAnswer,
      'undici:request:trailers': onAnswer,
      'undici:request:error': onAnswer,
      child_process: ({ process: child }: { process: ChildProcess }) => {
        const context = this.flow.current;
        this.#spawning = openCallOf(context) && { context, kind: 'child', sinceMs: nowMs(), child };
        this.#field.set(Reflect.get(child, '_handle') as object, this.#spawning);
      },
    };
  }
}
