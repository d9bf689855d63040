declare module 'node-gyp-build' {
  /** The path of the local build, or else of the prebuild that fits. Throws if there is none. */
  export function path(root: string): string;
}
