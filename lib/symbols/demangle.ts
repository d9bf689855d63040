// C++ and Rust names, through the Firefox Profiler's demangler.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as glue from 'gecko-profiler-demangle/index_bg.js';
import { packageRoot } from '../base/package.js';

// This project's TypeScript libs for Node have no types for WebAssembly.
declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object, imports: object) => { exports: { __wbindgen_start(): void } };
};

let isLoaded = false;

function load(): void {
  const bytes = readFileSync(join(packageRoot(), 'dist', 'demangle.wasm'));
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(bytes), { './index_bg.js': glue });
  glue.__wbg_set_wasm(exports);
  exports.__wbindgen_start();
  isLoaded = true;
}

/** Overloads count as one function, and a list of parameters can fill a screen. */
function withoutParameters(name: string): string {
  const bare = name.replace(/( \[clone [^\]]*\])+$/, '').replace(/(?<=\))( const| &&?)+$/, '');
  if (!bare.endsWith(')')) return bare;
  let [at, depth] = [bare.length, 0];
  do depth += Number(bare[--at] === ')') - Number(bare[at] === '(');
  while (depth > 0 && at > 0);
  return bare.slice(0, at) || bare;
}

export function demangle(symbol: string): string {
  if (!/^_[ZR]/.test(symbol)) return symbol;
  try {
    if (!isLoaded) load();
    return withoutParameters(glue.demangle_any(symbol));
  } catch {
    // A name that is nested too deeply ends in a trap, after which the instance cannot be trusted.
    isLoaded = false;
    return symbol;
  }
}
