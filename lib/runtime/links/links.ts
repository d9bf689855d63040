// Carries each span's context across promises, timers and callbacks. Its hooks are set when a thread starts its first
// span that runs the program's code, and are removed when nothing records any more.
import { attempt } from '../../base/errors.js';
import { addon } from '../addon/load.js';
import type { Addon } from '../addon/types.js';
import { enableAsyncHook } from './async-hook.js';
import { type Chain, type Context, Flow, NOBODYS } from './context.js';
import { hiddenField } from './hidden-field.js';
import { Sources } from './sources.js';
import { ReceivedTasks, SentTasks } from './tasks.js';

type Undo = () => void;

export class Links extends Flow {
  readonly #contexts = hiddenField<Context>();
  /** For a call's promise and those derived from it: the chain that whoever waits for it goes on with. */
  readonly #results = new WeakMap<object, Chain>();
  /** How to undo each hook and patch, in the order that they were set. */
  readonly #undo: Undo[] = [];
  #isWatched = false;
  #sources: Sources | undefined;
  readonly #dueInCallback: (() => void)[] = [];

  constructor(readonly native: Addon) {
    super();
  }

  /** Call it when a capture starts. */
  watch(): void {
    this.#isWatched = this.native.stateOf !== undefined;
    if (!this.#isWatched || this.native.currentTid() === process.pid) return;
    attempt(() => this.#undo.push(...new ReceivedTasks(this.native, this, () => this.follow()).follow()));
  }

  unwatch(): void {
    this.#isWatched = this.isFollowed = false;
    this.beforeResuming = this.#sources = undefined;
    this.#runDue();
    for (const undo of this.#undo.splice(0).reverse()) attempt(undo);
    this.resume(NOBODYS);
  }

  /** Sets the hooks, if a capture runs and they are not there yet. */
  follow(): void {
    if (this.isFollowed || !this.#isWatched) return;
    this.isFollowed = true;
    attempt(() => this.#setHooks());
  }

  passOn(result: Promise<unknown>, chain: Chain): void {
    this.#results.set(result, chain);
  }

  lend(resource: object, text: string, isOver: () => boolean): void {
    this.#sources?.lend(resource, text, isOver);
  }

  /** Runs `action` as the next callback starts, after the hooks have counted that callback. Without hooks, at once. */
  atStartOfCallback(action: () => void): void {
    if (this.isFollowed) this.#dueInCallback.push(action);
    else action();
  }

  #runDue(): void {
    for (const action of this.#dueInCallback.splice(0)) attempt(action);
  }

  #setHooks(): void {
    const [sources, tasks] = [new Sources(this.native, this), new SentTasks(this.native, this)];
    const reaction = { isRunning: false };
    this.#sources = sources;
    this.beforeResuming = tasks.collectAnswer;
    this.#undo.push(this.#followPromises(reaction));
    this.#undo.push(this.#followCallbacks(sources, tasks, reaction));
    this.#undo.push(...tasks.follow());
    const { subscribe, unsubscribe } = process.getBuiltinModule('node:diagnostics_channel');
    for (const [name, hear] of Object.entries(sources.channels())) {
      const listener = (message: unknown): void => attempt(() => hear(message as never));
      subscribe(name, listener);
      this.#undo.push(() => unsubscribe(name, listener));
    }
  }

  #followPromises(reaction: { isRunning: boolean }): Undo {
    const [contexts, results] = [this.#contexts, this.#results];
    return process.getBuiltinModule('node:v8').promiseHooks.createHook({
      init: (promise: Promise<unknown>, parent: Promise<unknown> | undefined) => {
        const chain = parent && results.get(parent);
        if (chain) results.set(promise, chain);
        const context = chain ? { ...this.current, chain } : this.current;
        if (context !== NOBODYS) contexts.set(promise, context);
      },
      before: (promise) => {
        reaction.isRunning = true;
        this.resume(contexts.get(promise) ?? NOBODYS);
      },
      // The addon is not told, since the next reaction is mostly the same call's. It notices by itself when the last
      // ends.
      after: () => {
        reaction.isRunning = false;
        this.current = NOBODYS;
      },
    }) as Undo;
  }

  #followCallbacks(sources: Sources, tasks: SentTasks, reaction: { isRunning: boolean }): Undo {
    const { executionAsyncResource } = process.getBuiltinModule('node:async_hooks');
    const { isPromise } = process.getBuiltinModule('node:util').types;
    const { MessagePort } = process.getBuiltinModule('node:worker_threads');
    const outer: Context[] = [];
    // Promises come here too, if the program has a hook of its own. A hook that throws would end the process.
    return enableAsyncHook({
      init(_id, type, _trigger, resource: object) {
        try {
          const source = type === 'PROMISE' ? undefined : sources.adopt(type, resource);
          if (source) tasks.adopt(type, resource, source);
        } catch {
          // That resource has no link.
        }
      },
      before: () => {
        const resource = executionAsyncResource();
        if (isPromise(resource)) return;
        const source = sources.of(resource);
        if (outer.length === 0 && !reaction.isRunning && source?.kind !== 'tick') {
          this.countCallback();
          tasks.isInMessage = resource instanceof MessagePort;
        }
        if (this.#dueInCallback.length > 0) this.#runDue();
        outer.push(this.current);
        try {
          if (source?.kind === 'task') tasks.announce(source, resource);
          else if (source) sources.announce(source, resource);
        } catch {
          // Its call gets a plain wait.
        }
        this.resume(source?.context ?? NOBODYS);
      },
      after: () => {
        if (isPromise(executionAsyncResource())) return;
        const context = outer.pop();
        if (context && (outer.length > 0 || reaction.isRunning)) this.enter(context);
        else this.current = NOBODYS;
      },
    });
  }
}

/** Copies of the library share it, as they do the addon. */
// eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- another copy's class may have made it
export const links: Links | undefined = addon && ((addon.links ??= new Links(addon)) as Links);
