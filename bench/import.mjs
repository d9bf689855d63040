// What importing framescope adds to starting Node.
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../scripts/run.mjs';
import { msOfCommand, paired, printRatio, scratchFolder } from './measure.mjs';

const folder = scratchFolder();
mkdirSync(join(folder, 'node_modules'));
symlinkSync(root, join(folder, 'node_modules/framescope'));

/**
 * @param {string} name
 * @param {string} source
 * @returns {() => number}
 */
function starter(name, source) {
  writeFileSync(join(folder, name), source);
  // Without variables such as NODE_EXTRA_CA_CERTS, which slow every start and would flatter us.
  return () => msOfCommand([process.execPath, join(folder, name)], { env: {} });
}

for (const name of ['framescope', 'framescope/auto']) {
  const imported = await paired(starter('a.mjs', `import '${name}';`), starter('b.mjs', ''), 61);
  printRatio(`import '${name}'`, 'an empty module', imported, {
    atMost: name === 'framescope' ? 1.25 : 1.5,
    unit: 'ms',
  });
  const required = await paired(starter('a.cjs', `require('${name}');`), starter('b.cjs', ''), 61);
  printRatio(`require('${name}')`, 'an empty script', required, { unit: 'ms' });
}
