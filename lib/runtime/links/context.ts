// Tracks whose code is running on this thread. Whatever that code starts takes the context along, and restores it when
// it calls back. The addon is told only of changes.
import { CALLBACK, IS_FOLLOWED, RUN, RUNNING, SINCE_RUN, SPAN } from '../../protocol/mailbox.js';
import { numbers, sendRunSpan, words } from '../addon/mailbox.js';

/** A span, or a worker's task. */
export interface LinkedCall {
  handle: number;
  isOpen: boolean;
  parent: LinkedCall | undefined;
  /** It has posted a message to a worker, which may be answered. */
  hasPosted: boolean;
  /** The last callback in which one of its tasks was answered. */
  answeredIn: number;
}

/** Calls that follow one another, at most one of each scope. They are one frame, whatever their indexes. */
export interface Chain {
  number: number;
  scopes: number[];
}

export interface Context {
  readonly call: LinkedCall | undefined;
  readonly chain: Chain | undefined;
  /** The number of the run of the call's code in which this context was made. */
  readonly run: number;
}

export const NOBODYS: Context = { call: undefined, chain: undefined, run: 0 };

/** The context's call, or if that has ended, the nearest enclosing call that is still open. */
export function openCallOf({ call }: Context): LinkedCall | undefined {
  let open = call;
  while (open && !open.isOpen) open = open.parent;
  return open;
}

export const currentCallback = (): number => words[CALLBACK];

export class Flow {
  current = NOBODYS;
  /** Is called before a call goes on after a gap, while it can still be given what it waited for. */
  beforeResuming: ((call: LinkedCall) => void) | undefined;
  /** Spans that `start()` opened in the running code. No function encloses them, so they stop with the callback. */
  readonly #loose: { scope: number; outer: Context }[] = [];
  #chains = 0;

  get isFollowed(): boolean {
    return words[IS_FOLLOWED] !== 0;
  }

  set isFollowed(isOn: boolean) {
    words[IS_FOLLOWED] = Number(isOn);
  }

  /** Makes a context the current one. */
  enter(context: Context): void {
    const call = openCallOf(context);
    const handle = call ? call.handle : 0;
    if (numbers[RUNNING] !== handle) {
      if (call) this.beforeResuming?.(call);
      numbers[SPAN] = handle;
      numbers[SINCE_RUN] = call === context.call ? context.run : 0;
      sendRunSpan();
    }
    const isFresh = call === context.call && (call === undefined || context.run === numbers[RUN]);
    this.current = isFresh ? context : { call, chain: context.chain, run: numbers[RUN] };
  }

  /** For a callback or a promise's reaction that is about to run. */
  resume(context: Context): void {
    if (this.#loose.length > 0) this.#loose.length = 0;
    this.enter(context);
  }

  /** The event loop is about to run another of its callbacks. */
  countCallback(): void {
    words[CALLBACK]++;
  }

  /** The chain that a call of this scope goes on with, if there is one. */
  joinChain(scope: number): Chain | undefined {
    const { chain } = this.current;
    if (!chain || chain.scopes.includes(scope)) return undefined;
    chain.scopes.push(scope);
    return chain;
  }

  newChain(scope: number): Chain {
    return { number: ++this.#chains, scopes: [scope] };
  }

  /** For a call that the addon has just opened, and whose code is running. */
  open(handle: number, parent: LinkedCall | undefined, chain: Chain | undefined): Context {
    // Skips ended ancestors, or a loop in which each call starts the next would hold on to them all.
    if (parent) parent.parent = openCallOf({ ...NOBODYS, call: parent.parent });
    const call = { handle, isOpen: true, parent, hasPosted: false, answeredIn: -1 };
    return (this.current = { call, chain, run: numbers[RUN] });
  }

  /** Call it before `start()` opens a span. It makes the same scope's previous span a sibling, not the parent. */
  loosen(scope: number): void {
    const sibling = this.#loose.findIndex((each) => each.scope === scope);
    if (sibling >= 0) this.enter(this.#loose.splice(sibling)[0].outer);
    this.#loose.push({ scope, outer: this.current });
  }
}
