declare module 'node-gyp-build' {
  const builds: {
    /** The path of the local build, or else of the prebuild that fits. Throws if there is none. */
    path(root: string): string;
  };
  export default builds;
}
