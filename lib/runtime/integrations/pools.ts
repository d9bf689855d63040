// Each task of a pool of workers is a frame. piscina and tinypool are known by their shape, even inside a bundle.
import { basename } from 'node:path';
import { attempt } from '../../base/errors.js';
import { maskLabel } from '../../base/secrets.js';
import { intercept, observeMethod } from '../instrument/intercept.js';
import { follow } from '../instrument/settle.js';
import { links } from '../links/links.js';
import { lazyScope } from './recording.js';

interface TaskOptions {
  name?: unknown;
  filename?: unknown;
}

/** The export that it runs, or else its file. Undefined for the pool's usual one. */
function nameOfTask({ name, filename }: TaskOptions = {}): string | undefined {
  const given = typeof name === 'string' ? name : typeof filename === 'string' ? basename(filename) : undefined;
  return given && maskLabel('task', given);
}

const followed = new WeakSet<object>();

function meetPool(pool: object): void {
  let prototype: object | null = pool;
  while (prototype && !Object.hasOwn(prototype, 'queueSize'))
    prototype = Object.getPrototypeOf(prototype) as object | null;
  if (!prototype || followed.has(prototype) || !Object.hasOwn(prototype, 'run') || !('threads' in prototype)) return;
  followed.add(prototype);
  const tasks = lazyScope('recycleWorkers' in prototype ? 'tinypool' : 'piscina', 'run', {
    fields: [],
    meaning: { noun: 'task', roles: { task: 'class' } },
  });
  intercept(prototype, 'run', (proceed, _, [, options]) => {
    const scope = tasks();
    if (!scope) return proceed();
    links?.follow();
    return scope.trace(undefined, (span) => {
      const result = proceed();
      attempt(() => span.describe({ task: nameOfTask(options as TaskOptions | undefined) }));
      if (result instanceof Promise) void follow(result, span.finish, 'none');
      else span.discard();
      return result;
    });
  });
}

/** Both pools are event emitters, and every emitter's constructor calls this. */
export function followPools(): void {
  observeMethod(process.getBuiltinModule('node:events'), 'init', 'before', (emitter: object) => {
    if ('queueSize' in emitter) meetPool(emitter);
  });
}
