// What the library's bundles change in node-gyp-build, which they have inside.

/**
 * A change to a bundled file of a dependency. The build fails if it no longer finds its place.
 * @param {string} file its path below node_modules
 * @param {RegExp} pattern
 * @param {string} replacement
 * @returns {import('rolldown').Plugin}
 */
export function patch(file, pattern, replacement) {
  let isApplied = false;
  return {
    name: 'patch',
    buildStart() {
      isApplied = false;
    },
    transform(code, id) {
      if (!id.endsWith(`/node_modules/${file}`)) return null;
      const patched = code.replace(pattern, replacement);
      isApplied = patched !== code;
      return patched;
    },
    buildEnd(error) {
      if (!error && !isApplied)
        this.error(`The patch of ${file} no longer matches ${pattern}. Mend or remove it in scripts/patches.mjs.`);
    },
  };
}

/** It looks for Alpine's release file as it loads, which throws under `node --permission`. */
export const permittedLook = patch(
  'node-gyp-build/node-gyp-build.js',
  /fs\.existsSync\(('\/etc\/alpine-release')\)/,
  "(process.permission?.has('fs.read', $1) ?? true) && $&",
);

/** An ES module has no `require`, and making one would slow the import. Only built-in modules are needed. */
export const withoutRequire = ['index.js', 'node-gyp-build.js'].map((file) =>
  patch(`node-gyp-build/${file}`, /\brequire\b(?!\('\.)/g, 'process.getBuiltinModule'),
);
