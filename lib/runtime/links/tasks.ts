// Links a span to the work that it sends to a worker. The messages stay as they are, so each side works out the same
// key from what a message holds, and the addon joins the two.
//
// A message to a worker itself is answered by the worker's next message in its context. A pool has ports of its own,
// a `taskId` in each message, and an async resource with the same id for each task.
import type { MessagePort, Worker } from 'node:worker_threads';
import { attempt } from '../../base/errors.js';
import { nowMs, threadAgeMs } from '../addon/clock.js';
import type { Addon } from '../addon/types.js';
import { interceptFor } from '../instrument/intercept.js';
import { currentCallback, type Flow, type LinkedCall, openCallOf } from './context.js';
import type { Source } from './sources.js';

// Node calls this method of a port for each message.
const DISPATCH = Symbol.for('nodejs.internal.kHybridDispatch');
const MOST = { properties: 8, letters: 64, unanswered: 64, queued: 100_000 };

const threads = (): typeof import('node:worker_threads') => process.getBuiltinModule('node:worker_threads');

/** A message's first few properties, read without running any of the program's getters. */
function plainPropertiesOf(message: unknown): [string, unknown][] {
  const { isProxy, isBoxedPrimitive } = process.getBuiltinModule('node:util').types;
  if (typeof message !== 'object' || message === null) return [['', message]];
  if (isProxy(message) || Array.isArray(message) || ArrayBuffer.isView(message) || isBoxedPrimitive(message)) return [];
  return Object.keys(message)
    .slice(0, MOST.properties)
    .map((name) => [name, Reflect.getOwnPropertyDescriptor(message, name)?.value]);
}

const taskIdOf = (properties: [string, unknown][]): unknown => properties.find(([name]) => name === 'taskId')?.[1];

function keyOf(receiver: string, properties: [string, unknown][]): string {
  const shown = (value: unknown): string => (Object(value) === value ? '' : String(value).slice(0, MOST.letters));
  return [receiver, ...properties.map(([name, value]) => `${name}=${shown(value)}`)].join();
}

/** The side that sends. */
export class SentTasks {
  // A resource gets its id only after it has been announced.
  #unnamed: [resource: object, source: Source][] = [];
  readonly #queued = new Map<unknown, Source[]>();
  /** By a pool's port: the call whose task went there last. */
  readonly #latest = new WeakMap<object, LinkedCall | undefined>();
  #isPostingToWorker = false;
  /** Whether the current callback is a port's. */
  isInMessage = false;

  constructor(
    readonly native: Addon,
    readonly flow: Flow,
  ) {}

  /** Takes every resource that a call makes. */
  adopt(type: string, resource: object, source: Source): void {
    if (!type.endsWith('.Task') || this.#unnamed.length + this.#queued.size >= MOST.queued) return;
    source.kind = 'task';
    source.madeIn = currentCallback();
    this.#unnamed.push([resource, source]);
  }

  #nameTasks(): void {
    for (const [resource, source] of this.#unnamed.splice(0)) {
      const id = (resource as { taskId?: unknown }).taskId;
      this.#queued.set(id, [...(this.#queued.get(id) ?? []), source]);
    }
  }

  #postToPool(port: object, message: unknown): void {
    if (this.#isPostingToWorker || this.#unnamed.length + this.#queued.size === 0) return;
    this.#nameTasks();
    const properties = plainPropertiesOf(message);
    const alike = this.#queued.get(taskIdOf(properties));
    // Two kinds of pool may each have a task with this id.
    const call = alike?.length === 1 ? openCallOf(alike[0].context) : undefined;
    this.#queued.delete(taskIdOf(properties));
    const ahead = this.#latest.get(port);
    this.#latest.set(port, call);
    if (!alike || !call) return;
    const [source] = alike;
    // A task that was not sent at once has waited for the one that its worker had.
    const behind = source.madeIn === currentCallback() ? 0 : (ahead?.handle ?? 0);
    this.native.sendTask(
      call.handle,
      (source.text = keyOf('pool', properties)),
      false,
      nowMs() - source.sinceMs,
      behind,
    );
  }

  #postToWorker({ threadId }: Worker, message: unknown): void {
    const call = openCallOf(this.flow.current);
    if (call) call.hasPosted = true;
    this.native.sendTask(call?.handle ?? 0, keyOf(String(threadId), plainPropertiesOf(message)), true, 0, 0);
  }

  /** A pool's task is about to call back. */
  announce({ context, text }: Source, resource: object): void {
    const call = openCallOf(context);
    if (text === undefined) {
      // It was cancelled in the queue.
      this.#nameTasks();
      this.#queued.delete((resource as { taskId?: unknown }).taskId);
    } else if (call) {
      call.answeredIn = currentCallback();
      this.native.collectTask(call.handle, text);
    }
  }

  /** A message wakes a call only once, so it is the answer to one task at most. */
  readonly collectAnswer = (call: LinkedCall): void => {
    if (!this.isInMessage || !call.hasPosted || call.answeredIn === currentCallback()) return;
    call.answeredIn = currentCallback();
    this.native.collectTask(call.handle, '');
  };

  /** Returns what undoes it. */
  follow(): (() => void)[] {
    const { MessagePort, Worker } = threads();
    return [
      interceptFor(MessagePort.prototype, 'postMessage', (proceed, port: MessagePort, [message]) => {
        attempt(() => this.#postToPool(port, message));
        return proceed();
      }),
      interceptFor(Worker.prototype, 'postMessage', (proceed, worker: Worker, [message]) => {
        attempt(() => this.#postToWorker(worker, message));
        this.#isPostingToWorker = true;
        try {
          return proceed();
        } finally {
          this.#isPostingToWorker = false;
        }
      }),
    ];
  }
}

/** A worker's side. */
export class ReceivedTasks {
  /** Oldest first. */
  readonly #open = new Map<LinkedCall, { port: MessagePort; id: unknown }>();
  /** The ports that have brought a task. A pool sets its worker up through another port than that of its tasks. */
  readonly #usedPorts = new WeakSet<MessagePort>();

  constructor(
    readonly native: Addon,
    readonly flow: Flow,
    readonly startHooks: () => void,
  ) {}

  #receive(port: MessagePort, message: unknown): void {
    const { parentPort, threadId } = threads();
    const properties = plainPropertiesOf(message);
    const id = port === parentPort ? undefined : taskIdOf(properties);
    if (port !== parentPort && id === undefined) return;
    const key = keyOf(port === parentPort ? String(threadId) : 'pool', properties);
    const handle = this.native.receiveTask(key, this.#usedPorts.has(port) ? undefined : threadAgeMs());
    if (handle !== 0 || port !== parentPort) this.#usedPorts.add(port);
    if (handle === 0) return;
    this.#open.set(this.flow.open(handle, undefined, undefined).call as LinkedCall, { port, id });
    this.startHooks();
    if (this.#open.size > MOST.unanswered) this.#end(this.#open.keys().next().value as LinkedCall, false);
  }

  #end(task: LinkedCall, isAnswered: boolean): void {
    this.#open.delete(task);
    task.isOpen = false;
    this.native.endTask(task.handle, isAnswered);
  }

  #post(port: MessagePort, message: unknown): void {
    let task = this.flow.current.call;
    while (task && !this.#open.has(task)) task = task.parent;
    const asked = task && this.#open.get(task);
    if (!task || asked?.port !== port) return;
    if (asked.id === undefined || asked.id === taskIdOf(plainPropertiesOf(message))) this.#end(task, true);
  }

  /** Returns what undoes it. */
  follow(): (() => void)[] {
    const { MessagePort } = threads();
    const { syncBuiltinESMExports } = process.getBuiltinModule('node:module');
    const undo = [
      interceptFor(MessagePort.prototype, DISPATCH, (proceed, port: MessagePort, [message, type]) => {
        if (type === 'message') attempt(() => this.#receive(port, message));
        return proceed();
      }),
      interceptFor(threads(), 'receiveMessageOnPort', (proceed, _, [port]) => {
        const entry = proceed() as { message: unknown } | undefined;
        if (entry) attempt(() => this.#receive(port as MessagePort, entry.message));
        return entry;
      }),
      interceptFor(MessagePort.prototype, 'postMessage', (proceed, port: MessagePort, [message]) => {
        if (this.#open.size > 0) attempt(() => this.#post(port, message));
        return proceed();
      }),
    ];
    syncBuiltinESMExports();
    return [syncBuiltinESMExports, ...undo];
  }
}
