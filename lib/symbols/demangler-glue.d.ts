// The package's own entry point imports WebAssembly as a module, which only some bundlers can do.
declare module 'gecko-profiler-demangle/index_bg.js' {
  export function __wbg_set_wasm(exports: object): void;
  export function demangle_any(name: string): string;
}
