// Meets the targets of `--wrap` as their modules load.
import { isAbsolute } from 'node:path';
import { pathToFileURL } from 'node:url';
import { packageRoot, requireLazily } from '../../../base/package.js';
import type { WrapTarget } from '../../../protocol/record-request.js';
import { intercept } from '../intercept.js';
import { WRAP_HOOK } from './hook-name.js';
import type { Located } from './hooks.js';
import { Target } from './target.js';

type Hooks = typeof import('./hooks.js');

// Before this version, synchronous hooks change how CommonJS loads. From it on, the other kind is deprecated.
const SYNCHRONOUS_HOOKS_FROM = 25;

/** Returns what brings this thread up to date with the loader's. */
function followEsModules(hooks: Hooks, targets: WrapTarget[]): () => void {
  const Module = process.getBuiltinModule('node:module');
  if (Number.parseInt(process.versions.node) >= SYNCHRONOUS_HOOKS_FROM) {
    (Reflect.get(Module, 'registerHooks') as (hooks: object) => void)({ resolve: hooks.resolve, load: hooks.load });
    return () => undefined;
  }
  const { MessageChannel, receiveMessageOnPort } = process.getBuiltinModule('node:worker_threads');
  const { port1, port2: port } = new MessageChannel();
  Module.register(pathToFileURL(`${packageRoot()}/dist/wrap-hooks.js`), {
    data: { targets, port },
    transferList: [port],
  });
  return () => {
    for (let news; (news = receiveMessageOnPort(port1));) hooks.locate(news.message as Located);
  };
}

function followCommonJs(hooks: Hooks, targets: Target[], catchUp: () => void): void {
  const Module = process.getBuiltinModule('node:module');
  intercept(Module, '_resolveFilename', (proceed, _, [specifier]) => {
    const file = proceed();
    hooks.noteResolved(specifier as string, file as string);
    return file;
  });
  intercept(Module.prototype, '_compile', (proceed, module: NodeJS.Module, args) => {
    const [source, file, format] = args as string[];
    catchUp();
    const wanted = hooks.wantedIn(file);
    if (wanted.length === 0) return proceed();
    const matches = wanted.map(({ index }) => targets[index].matches);
    for (const { index } of wanted) targets[index].tell('loaded');
    // Of a package, only the exports are meant. Those of CommonJS can be reached from outside.
    const inside = wanted.filter(({ index }) => format === 'module' || isAbsolute(targets[index].request.module));
    args[0] = hooks.rewrite(source, file, inside);
    const result = proceed();
    wanted.forEach(({ index }, place) => {
      if (targets[index].matches === matches[place]) module.exports = targets[index].applyToExports(module.exports);
    });
    return result;
  });
}

export function followWrapTargets(requests: WrapTarget[]): void {
  if (requests.length === 0) return;
  const Module = process.getBuiltinModule('node:module');
  const targets = requests.map((request) => new Target(request));
  // Loading it in the first asynchronous call would lengthen that call.
  process.getBuiltinModule('node:v8');
  for (const target of targets.filter(({ request }) => Module.isBuiltin(request.module))) {
    target.tell('loaded');
    target.applyToExports(process.getBuiltinModule(target.request.module));
    Module.syncBuiltinESMExports();
  }
  if (requests.every(({ module }) => Module.isBuiltin(module))) return;

  const handOver = (index: number, value?: unknown, depth = 0): unknown => {
    targets[index].tell('loaded');
    return targets[index].applyTo(value, depth);
  };
  Reflect.defineProperty(globalThis, WRAP_HOOK, { value: handOver });
  const hooks = requireLazily('./wrap-hooks.cjs') as Hooks;
  hooks.initialize({ targets: requests });
  followCommonJs(hooks, targets, followEsModules(hooks, requests));
}
