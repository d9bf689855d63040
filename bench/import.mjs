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

printRatio(
  "import 'framescope'",
  'an empty module',
  await paired(starter('a.mjs', "import 'framescope';"), starter('b.mjs', ''), 61),
  { atMost: 1.25, unit: 'ms' },
);
printRatio(
  "require('framescope')",
  'an empty script',
  await paired(starter('a.cjs', "require('framescope');"), starter('b.cjs', ''), 61),
  { unit: 'ms' },
);
