import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';

// Every bundle lies in dist/, one folder below the package's root.
export function packageRoot(): string {
  return dirname(dirname(fileURLToPath(import.meta.url)));
}

/** Loads a dependency when it is first needed, not when framescope is imported. */
export function requireLazily(name: string): unknown {
  return process.getBuiltinModule('node:module').createRequire(import.meta.url)(name);
}
