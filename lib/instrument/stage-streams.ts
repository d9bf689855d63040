// Follows a Node stream through the methods that its implementers override, on that one object.
import type { Readable, Writable } from 'node:stream';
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
  if (has('_read') && !has('_transform')) {
    // A Duplex such as sharp does its work after its input has ended, and may have none.
    observeSource(stream, worker, () => !hasInput || (stream as Writable).writableFinished);
    stream.once('finish', () => ((stream as Readable).readable ? worker.turnTo() : worker.finish()));
    return;
  }
  stream.once('finish', worker.finish);
  interceptWork(stream, '_final', worker, worker.finish);
  if (!has('_transform')) return;
  // A transform holds a write's callback back until its output has room.
  interceptWork(stream, '_transform', worker, () => worker.turnTo('output'));
  // A push may run the next stage's work at once.
  intercept(stream, 'push', (proceed, args) => {
    if (worker.waitingOn) return proceed(...args);
    worker.turnTo('output');
    try {
      return proceed(...args);
    } finally {
      worker.turnTo();
    }
  });
}
