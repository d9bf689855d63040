// Meets the targets of `--wrap` as their modules load.
import { pathToFileURL } from 'node:url';
import { attempt } from '../../../base/errors.js';
import { packageRoot, requireLazily } from '../../../base/package.js';
import type { WrapTarget } from '../../../protocol/record-request.js';
import { intercept, type Method } from '../../instrument/intercept.js';
import { WRAP_HOOK } from './hook-name.js';
import type { Located } from './hooks.js';
import { moduleHook } from './module-hook.js';
import { followRequiredImports } from './required-imports.js';
import { Target } from './target.js';

type Hooks = typeof import('./hooks.js');

// Before this version, synchronous hooks change how CommonJS loads. From it on, the other kind is deprecated.
const SYNCHRONOUS_HOOKS_FROM = 25;

/** tsx reads CommonJS files itself, and asks no earlier hook. So ours are also put around those that come later. */
function keepOutermost(method: string, register: (original: Method) => void): void {
  const Module = process.getBuiltinModule('node:module');
  const original = Reflect.get(Module, method) as Method;
  intercept(Module, method, (proceed) => {
    const result = proceed();
    attempt(() => register(original));
    return result;
  });
  Module.syncBuiltinESMExports();
}

/** Returns a function that brings this thread up to date with the loader's thread. */
function followEsModules({ resolve, load, locate }: Hooks, targets: WrapTarget[]): () => void {
  const Module = process.getBuiltinModule('node:module');
  if (Number.parseInt(process.versions.node) >= SYNCHRONOUS_HOOKS_FROM) {
    (Reflect.get(Module, 'registerHooks') as Method)({ resolve, load });
    keepOutermost('registerHooks', (registerHooks) => registerHooks({ load }));
    return () => undefined;
  }
  const { MessageChannel, receiveMessageOnPort } = process.getBuiltinModule('node:worker_threads');
  const { port1, port2: port } = new MessageChannel();
  const url = pathToFileURL(`${packageRoot()}/dist/wrap-hooks.js`);
  Module.register(url, { data: { targets, port }, transferList: [port] });
  keepOutermost('register', (register) => register(url));
  return () => {
    for (let news; (news = receiveMessageOnPort(port1));) locate(news.message as Located);
  };
}

function followCommonJs(hooks: Hooks, targets: Target[], catchUp: () => void): void {
  const Module = process.getBuiltinModule('node:module');
  intercept(Module, '_resolveFilename', (proceed, _, [specifier]) => {
    const file = proceed();
    hooks.noteResolved(specifier as string, file as string);
    return file;
  });
  const requests = targets.map(({ request }) => request);
  const noteImports = followRequiredImports(hooks, requests);
  // Wrappers for the targets whose modules are still loading. They run early, before a cycle can take the bare
  // function.
  const early = new Set<() => void>();
  intercept(Module.prototype, '_compile', (proceed, module: NodeJS.Module, args) => {
    const [source, file, format] = args as [string, string, string | undefined];
    catchUp();
    for (const apply of early) apply();
    noteImports(source, file);
    const wanted = hooks.wantedIn(file).map(({ index }) => targets[index]);
    if (wanted.length === 0) return proceed();
    const matches = wanted.map((target) => target.matches);
    for (const target of wanted) target.tell('loaded');
    args[0] = hooks.rewritten(source, file, format?.startsWith('module'));
    const applyToExports = (isEarly: boolean): void =>
      wanted.forEach((target, place) => {
        if (target.matches !== matches[place] || (isEarly && !target.isPlainlyIn(module.exports))) return;
        module.exports = target.applyToExports(module.exports, !isEarly);
        matches[place] = target.matches;
      });
    const applyEarly = (): void => applyToExports(true);
    early.add(applyEarly);
    try {
      const result = proceed();
      applyToExports(false);
      return result;
    } finally {
      early.delete(applyEarly);
    }
  });
}

export function followWrapTargets(requests: WrapTarget[]): void {
  if (requests.length === 0) return;
  const Module = process.getBuiltinModule('node:module');
  const targets = requests.map((request) => new Target(request, requests));
  // Loading node:v8 in the first asynchronous call would lengthen that call.
  process.getBuiltinModule('node:v8');
  for (const target of targets.filter(({ request }) => Module.isBuiltin(request.module))) {
    target.tell('loaded');
    target.applyToExports(process.getBuiltinModule(target.request.module));
    Module.syncBuiltinESMExports();
  }
  if (requests.every(({ module }) => Module.isBuiltin(module))) return;

  Reflect.defineProperty(globalThis, WRAP_HOOK, { value: moduleHook(targets) });
  const hooks = requireLazily('./wrap-hooks.cjs') as Hooks;
  hooks.initialize({ targets: requests });
  followCommonJs(hooks, targets, followEsModules(hooks, requests));
}
