// An async hook that leaves promises alone. Node's own tracking would put symbols on each, which show when the program
// prints one, and would make every `await` several times as slow as our promise hooks do.
import type { HookCallbacks } from 'node:async_hooks';
import { attempt } from '../../base/errors.js';
import { internalBinding, replaceProperty } from '../instrument/intercept.js';

interface AsyncWrap {
  async_hook_fields: Uint32Array;
  constants: { kTotals: number };
}

const HAS_OPTION_FROM = [24, 14];

function hasOption(): boolean {
  const [major, minor] = process.versions.node.split('.').map(Number);
  return major > HAS_OPTION_FROM[0] + 1 || (major === HAS_OPTION_FROM[0] && minor >= HAS_OPTION_FROM[1]);
}

function isFirstHook(): boolean {
  const wrap = attempt(() => internalBinding('async_wrap') as AsyncWrap);
  return wrap?.async_hook_fields[wrap.constants.kTotals] === 0;
}

/** Returns what turns it off. */
export function enableAsyncHook(callbacks: HookCallbacks): () => void {
  const hook = process
    .getBuiltinModule('node:async_hooks')
    .createHook({ ...callbacks, trackPromises: false } as object);
  const { promiseHooks } = process.getBuiltinModule('node:v8');
  const createHook: unknown = Reflect.get(promiseHooks, 'createHook');
  // An older Node always asks for promise hooks here. It must get them if the program has a hook of its own.
  if (!hasOption() && isFirstHook()) replaceProperty(promiseHooks, 'createHook', () => undefined);
  try {
    hook.enable();
  } finally {
    replaceProperty(promiseHooks, 'createHook', createHook);
  }
  return () => void hook.disable();
}
