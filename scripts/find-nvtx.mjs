// Prints the folder that holds nvtx3/nvToolsExt.h, or nothing. Both native builds call it.
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';

/**
 * Expands each `*` segment to the folders that are there, highest version first.
 * @param {string} root
 * @param {string} pattern
 * @returns {string[]}
 */
function expand(root, pattern) {
  const [segment = '', ...rest] = pattern.split('/');
  if (!existsSync(root)) return [];
  if (segment === '') return [root];
  if (!segment.endsWith('*')) return expand(join(root, segment), rest.join('/'));
  try {
    return readdirSync(root)
      .filter((name) => name.startsWith(segment.slice(0, -1)))
      .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
      .flatMap((name) => expand(join(root, name), rest.join('/')));
  } catch {
    return [];
  }
}

/** @returns {Generator<[root: string | undefined, patterns: string[]]>} */
function* places() {
  const { CUDA_HOME, CUDA_PATH, NVHPC_ROOT, CONDA_PREFIX, PATH = '' } = process.env;
  const toolkit = ['include', 'targets/*/include'];
  yield [CUDA_HOME, toolkit];
  yield [CUDA_PATH, toolkit];
  yield [NVHPC_ROOT, ['cuda/include', 'cuda/*/include']];
  yield ['/usr/local', ['cuda/include', 'cuda-*/include']];
  yield ['/opt', ['cuda/include', 'nvidia/hpc_sdk/Linux_*/*/cuda/include', 'nvidia/hpc_sdk/Linux_*/*/cuda/*/include']];
  yield [CONDA_PREFIX, [...toolkit, 'nsight-compute*/host/target-linux-*/nvtx/include']];
  for (const folder of PATH.split(delimiter)) {
    const nsys = join(folder, 'nsys');
    if (existsSync(nsys)) yield [dirname(realpathSync(nsys)), ['nvtx/include', '../target-linux-*/nvtx/include']];
  }
  yield ['/usr', ['local/include', 'include']];
}

/** @returns {string} */
function findNvtx() {
  const chosen = process.env.FRAMESCOPE_NVTX_INCLUDE;
  if (chosen === 'none') return '';
  const hasHeaders = (/** @type {string} */ folder) => existsSync(join(folder, 'nvtx3', 'nvToolsExt.h'));
  if (chosen) {
    if (hasHeaders(chosen)) return chosen;
    console.error(`FRAMESCOPE_NVTX_INCLUDE is ${chosen}, which has no nvtx3/nvToolsExt.h.`);
    process.exit(1);
  }
  for (const [root, patterns] of places()) {
    const found = root ? patterns.flatMap((pattern) => expand(root, pattern)).find(hasHeaders) : undefined;
    if (found) return found;
  }
  return '';
}

process.stdout.write(findNvtx());
