import { invalid, shown } from '../../base/checks.js';
import { producerOf, SourcePace } from './source-pace.js';
import type { StageClock } from './stage-clock.js';
import type { StageMember } from './stage-member.js';

export type AnyIterable<T> = AsyncIterable<T> | Iterable<T | PromiseLike<T>>;

interface Hooks {
  /** Calls `pull`, which asks the source for its next item. */
  around<R>(pull: () => R): R;
  onItem(): void;
  onEnd(): void;
}

async function* awaitingEach<T>(source: Iterable<T | PromiseLike<T>>): AsyncGenerator<T> {
  for (const item of source) yield await item;
}

function observed<T>(source: AnyIterable<T>, hooks: Hooks): AsyncIterableIterator<T> {
  if (!(Symbol.asyncIterator in Object(source)) && !(Symbol.iterator in Object(source)))
    throw invalid(`A stage needs an iterable, not ${shown(source)}.`);
  const iterator = (
    Symbol.asyncIterator in Object(source) ? (source as AsyncIterable<T>) : awaitingEach(source as Iterable<T>)
  )[Symbol.asyncIterator]();
  const step = async (pull: () => Promise<IteratorResult<T>>): Promise<IteratorResult<T>> => {
    let hasItem = false;
    try {
      const result = await hooks.around(pull);
      hasItem = !result.done;
      return result;
    } finally {
      if (hasItem) hooks.onItem();
      else hooks.onEnd();
    }
  };
  const followed: AsyncIterableIterator<T> = {
    next: (...args) => step(() => iterator.next(...args)),
    return: (value) => step(() => iterator.return?.(value) ?? Promise.resolve({ done: true, value: value as unknown })),
    ...(iterator.throw && { throw: (error) => step(() => (iterator as Required<AsyncIterator<T>>).throw(error)) }),
    [Symbol.asyncIterator]() {
      return this;
    },
  };
  if (!(Symbol.asyncDispose in iterator)) return followed;
  return Object.assign(followed, {
    [Symbol.asyncDispose]: async () => {
      await followed.return?.();
    },
  });
}

// While a stage resumes a generator, this gathers the stages whose input that generator reads.
let upstreamOfPuller: Set<StageMember> | undefined;

export function observeInput<T>(source: AnyIterable<T>, member: StageMember): AsyncIterableIterator<T> {
  // A generator runs only while it is pulled, so the stage inside it is blocked between two pulls.
  const isGenerator = Object.prototype.toString.call(source) === '[object AsyncGenerator]';
  const upstream = new Set<StageMember>();
  return observed(source, {
    around(pull) {
      const outer = upstreamOfPuller;
      outer?.add(member);
      member.turnTo('input');
      for (const each of upstream) {
        if (each.isFinished) upstream.delete(each);
        else if (each.waitingOn === 'output') each.turnTo();
      }
      upstreamOfPuller = isGenerator ? upstream : undefined;
      try {
        return pull();
      } finally {
        upstreamOfPuller = outer;
      }
    },
    onItem() {
      // A stage that is waiting for input runs beside the generator, not in it, so it is not blocked.
      for (const each of upstream) if (!each.waitingOn) each.turnTo('output');
      member.turnTo();
    },
    onEnd: member.finish,
  });
}

/** For another library's stream. Unlike a generator, it cannot tell its waits from its work by calling `wait`. */
export function observeSource<T>(source: AnyIterable<T>, member: StageMember): AsyncIterableIterator<T> {
  const pace = new SourcePace(member, producerOf(source));
  return observed(source, {
    around(pull) {
      pace.beginFetch();
      return pull();
    },
    onItem() {
      pace.endFetch();
      member.turnTo('output');
    },
    onEnd: member.finish,
  });
}

/** `beginWait` starts a wait on output, and returns what ends it. */
export function observeOutput<T>(
  source: AnyIterable<T>,
  clock: StageClock,
  beginWait: () => () => void,
): AsyncIterableIterator<T> {
  let endWait: (() => void) | undefined;
  let hasJoined = false;
  const stopWaiting = (): void => {
    endWait?.();
    endWait = undefined;
  };
  return observed(source, {
    around(pull) {
      if (!hasJoined) clock.joinAsProducer();
      hasJoined = true;
      stopWaiting();
      return pull();
    },
    onItem: () => (endWait ??= beginWait()),
    onEnd() {
      stopWaiting();
      if (hasJoined) clock.leaveAsProducer();
      hasJoined = false;
    },
  });
}
