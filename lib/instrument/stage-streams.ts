// Follows a Node stream through the methods that its implementers override, on that one object.
import type { Duplex, Readable, Writable } from 'node:stream';
import { invalid, shown } from '../checks.js';
import type { StageWorker } from './stage-worker.js';

type Method = (...args: unknown[]) => unknown;

function intercept(stream: object, name: string, around: (proceed: Method, args: unknown[]) => unknown): void {
  const original: unknown = Reflect.get(stream, name);
  if (typeof original !== 'function') return;
  const value: Method = (...args) => around((...passed) => original.apply(stream, passed), args);
  Object.defineProperty(stream, name, { value, writable: true, configurable: true });
}

/** The method starts work, and `then` runs just before the callback that ends it. */
function interceptWork(stream: object, name: string, worker: StageWorker, then: () => void): void {
  intercept(stream, name, (proceed, args) => {
    const callback = args.at(-1) as Method;
    worker.turnTo();
    return proceed(...args.slice(0, -1), (...results: unknown[]) => {
      then();
      return callback(...results);
    });
  });
}

/** A source works from a `_read` until it has pushed all that it has, or all that there is room for. */
function observeSource(stream: Readable | Writable, worker: StageWorker, isSource: () => boolean): void {
  const read = { isRunning: false, pushes: 0 };
  // Its first `_read` may have come before we did, as a child process's does.
  stream.once('resume', () => isSource() && !worker.waitingOn && worker.turnTo());
  intercept(stream, '_read', (proceed, args) => {
    if (!isSource()) return proceed(...args);
    const { pushes } = read;
    read.isRunning = true;
    worker.turnTo();
    try {
      return proceed(...args);
    } finally {
      read.isRunning = false;
      if (read.pushes > pushes) worker.turnTo('output');
    }
  });
  intercept(stream, 'push', (proceed, args) => {
    if (!isSource()) return proceed(...args);
    read.pushes++;
    if (args[0] === null) worker.finish();
    else worker.turnTo('output');
    const hasRoom = proceed(...args);
    if (hasRoom || read.isRunning) worker.turnTo();
    return hasRoom;
  });
}

/** Such as sharp, which works after its input has ended and may have none, or `Duplex.from` a generator. */
function observeDuplex(stream: Duplex, worker: StageWorker, hasInput: () => boolean): void {
  const isSource = (): boolean => !hasInput() || stream.writableFinished;
  observeSource(stream, worker, isSource);
  interceptWork(stream, '_final', worker, () => undefined);
  stream.once('finish', () => (stream.readable ? worker.turnTo() : worker.finish()));

  // While its reader has no room, a write that is not yet done counts as held back by that.
  let isFull = false;
  const noteHeldBack = (): void => {
    if (isFull && !isSource() && !worker.waitingOn) worker.turnTo('output');
  };
  for (const name of ['_write', '_writev', '_final']) {
    intercept(stream, name, (proceed, args) => {
      const result = proceed(...args);
      noteHeldBack();
      return result;
    });
  }
  intercept(stream, 'push', (proceed, args) => {
    const hasRoom = proceed(...args);
    isFull = !hasRoom && args[0] !== null && stream.readableFlowing !== null;
    noteHeldBack();
    return hasRoom;
  });
  intercept(stream, '_read', (proceed, args) => {
    isFull = false;
    if (!isSource() && worker.waitingOn === 'output') worker.turnTo();
    return proceed(...args);
  });
}

/** Transform's usual `_final` must stay as it is. Node knows it by identity, and would flush a second time. */
function hasOwnFinal(stream: object): boolean {
  let usual: unknown;
  for (let owner: object | null = stream; owner; owner = Reflect.getPrototypeOf(owner))
    if (Object.hasOwn(owner, '_final')) usual = Reflect.get(owner, '_final');
  return Reflect.get(stream, '_final') !== usual;
}

function observeTransform(stream: Duplex, worker: StageWorker): void {
  // A transform holds a write's callback back until its output has room.
  interceptWork(stream, '_transform', worker, () => worker.turnTo('output'));

  // One with its own `_final`, as zlib has, flushes only after that. Either side may end first.
  const ended = { input: false, output: false };
  for (const name of hasOwnFinal(stream) ? ['_final', '_flush'] : ['_flush']) {
    intercept(stream, name, (proceed, args) => {
      ended.input = true;
      worker.turnTo();
      return proceed(...args);
    });
  }
  stream.once('finish', () => ended.output && worker.finish());
  intercept(stream, 'push', (proceed, args) => {
    ended.output ||= args[0] === null;
    if (ended.input && args[0] === null) worker.finish();
    if (worker.waitingOn) return proceed(...args);
    // A push may run the next stage's work at once.
    worker.turnTo('output');
    try {
      return proceed(...args);
    } finally {
      worker.turnTo();
    }
  });

  // zlib pauses in the middle of a chunk when its output is full, by swapping `_read` until that is called.
  const usualRead: unknown = Reflect.get(stream, '_read');
  let read = usualRead;
  if (!('bytesWritten' in stream)) return;
  Object.defineProperty(stream, '_read', {
    configurable: true,
    get: () => read,
    set(next: unknown) {
      read = next;
      worker.turnTo(next === usualRead ? undefined : 'output');
    },
  });
}

export function observeStream(stream: Readable | Writable, worker: StageWorker): void {
  const has = (name: string): boolean => typeof Reflect.get(Object(stream) as object, name) === 'function';
  if (!has('_write') && !has('_read'))
    throw invalid(`stream() needs a Node stream, not ${shown(stream)}. For an iterator or a web stream, use input().`);
  stream.once('close', worker.finish);
  if (!has('_write')) {
    observeSource(stream, worker, () => true);
    return;
  }

  let hasInput = false;
  const awaitInput = (): void => {
    hasInput = true;
    worker.turnTo('input');
  };
  stream.once('pipe', awaitInput);
  for (const name of ['_write', '_writev']) interceptWork(stream, name, worker, awaitInput);
  if (has('_transform')) {
    observeTransform(stream as Duplex, worker);
  } else if (has('_read')) {
    observeDuplex(stream as Duplex, worker, () => hasInput);
  } else {
    stream.once('finish', worker.finish);
    interceptWork(stream, '_final', worker, worker.finish);
  }
}
