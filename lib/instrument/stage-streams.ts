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

export function observeStream(stream: Readable | Writable, worker: StageWorker): void {
  const has = (name: string): boolean => typeof Reflect.get(Object(stream) as object, name) === 'function';
  if (!has('_write') && !has('_read'))
    throw invalid(`stream() needs a Node stream, not ${shown(stream)}. For an iterator or a web stream, use input().`);
  stream.once('close', worker.finish);

  if (!has('_write')) {
    intercept(stream, '_read', (proceed, args) => (worker.turnTo(), proceed(...args)));
    intercept(stream, 'push', (proceed, args) => {
      if (args[0] === null) worker.finish();
      else worker.turnTo('output');
      return proceed(...args);
    });
    return;
  }

  stream.once('pipe', () => worker.turnTo('input')).once('finish', worker.finish);
  for (const name of ['_write', '_writev']) interceptWork(stream, name, worker, () => worker.turnTo('input'));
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
