// An async hook that leaves promises alone. Node's own tracking would put symbols on each, which show when the program
// prints one, and would make every `await` several times as slow as our promise hooks do.
import type { AsyncHook, HookCallbacks } from 'node:async_hooks';
import { attempt } from '../../base/errors.js';
import { interceptFor, internalBinding, replaceProperty } from '../instrument/intercept.js';

interface AsyncWrap {
  async_hook_fields: Uint32Array;
  execution_async_resources: unknown[];
  constants: { kTotals: number };
}

const HAS_OPTION_FROM = [24, 14];

function hasOption(): boolean {
  const [major, minor] = process.versions.node.split('.').map(Number);
  return major > HAS_OPTION_FROM[0] + 1 || (major === HAS_OPTION_FROM[0] && minor >= HAS_OPTION_FROM[1]);
}

/** Node must go on tracking promises for the program's own hook, and until the end of a reaction that it saw begin. */
function mayStopTracking(): boolean {
  const wrap = attempt(() => internalBinding('async_wrap') as AsyncWrap);
  const { isPromise } = process.getBuiltinModule('node:util').types;
  return wrap?.async_hook_fields[wrap.constants.kTotals] === 0 && !wrap.execution_async_resources.some(isPromise);
}

function enable(hook: AsyncHook): void {
  const { promiseHooks } = process.getBuiltinModule('node:v8');
  const createHook: unknown = Reflect.get(promiseHooks, 'createHook');
  // An older Node always asks for promise hooks here.
  if (!hasOption() && mayStopTracking()) replaceProperty(promiseHooks, 'createHook', () => undefined);
  try {
    hook.enable();
  } finally {
    replaceProperty(promiseHooks, 'createHook', createHook);
  }
}

/** Returns what turns it off. */
export function enableAsyncHook(callbacks: HookCallbacks): () => void {
  const hook = process
    .getBuiltinModule('node:async_hooks')
    .createHook({ ...callbacks, trackPromises: false } as object);
  let isOn = true;
  // Once the program has had a hook, Node tracks promises until every hook is off. So ours is turned off and on again.
  const renew = (): void => attempt(() => (isOn ? enable(hook.disable()) : undefined));
  enable(hook);
  const undo = interceptFor(Object.getPrototypeOf(hook) as object, 'disable', (proceed, self: object) => {
    const result = proceed();
    if (self !== hook) attempt(() => queueMicrotask(renew));
    return result;
  });
  return () => {
    isOn = false;
    undo();
    hook.disable();
  };
}
