// Node 20 asks no hook about what a required ES module imports. It resolves and reads those files by itself.
import { dirname, isAbsolute, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { attempt } from '../../../base/errors.js';
import type { WrapTarget } from '../../../protocol/record-request.js';
import { intercept, type Method, replaceProperty } from '../../instrument/intercept.js';

type Hooks = typeof import('./hooks.js');

const imports = (source: string, specifier: string): boolean =>
  source.includes(specifier) &&
  [...source.matchAll(/\b(?:from|import)\s*['"]([^'"\n]+)['"]/g)].some(([, each]) => each === specifier);

/** Returns a function to call with the source of each module that `require` compiles. */
export function followRequiredImports(hooks: Hooks, targets: WrapTarget[]): (source: string, file: string) => void {
  if (!process.versions.node.startsWith('20.') || !process.features.require_module) return () => undefined;
  const [Module, fs] = [process.getBuiltinModule('node:module'), process.getBuiltinModule('node:fs')];
  const compile = Reflect.get(Module.prototype, '_compile') as Method;
  let evaluated = 0;
  function evaluate(source: string, folder: string): unknown {
    const module = new Module('');
    compile.call(module, source, join(folder, `framescope-${evaluated++}.mjs`), 'module');
    return (module.exports as { default?: unknown }).default;
  }

  /** Only an ES module in the same folder can tell which file a package's name stands for. */
  function locatePackages(source: string, file: string): void {
    for (const { module } of targets) {
      if (isAbsolute(module) || Module.isBuiltin(module) || !imports(source, module)) continue;
      const question = `export default import.meta.resolve(${JSON.stringify(module)})`;
      attempt(() => hooks.noteResolved(module, fileURLToPath(evaluate(question, dirname(file)) as string)));
    }
  }

  // The loader keeps the readFileSync that it finds at its first such import. The program gets the real one back.
  const { readFileSync } = fs;
  intercept(fs, 'readFileSync', (proceed, _, [url]) => {
    const bytes = proceed();
    if (!(url instanceof URL) || /\.(cjs|json)$/.test(url.pathname)) return bytes;
    const [source, file] = [String(bytes), fileURLToPath(url)];
    locatePackages(source, file);
    return hooks.wantedIn(file).length > 0 ? Buffer.from(hooks.rewritten(source, file)) : bytes;
  });
  attempt(() => evaluate("import 'data:text/javascript,'", '/'));
  replaceProperty(fs, 'readFileSync', readFileSync);
  Module.syncBuiltinESMExports();
  return locatePackages;
}
