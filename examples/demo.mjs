// Answers the three questions for unchanged programs on sharp. Then runs a decode that is wrapped by hand, and compares
// dav1d with its WebAssembly build.
//   npm run demo                 encodes a test clip first
//   npm run demo -- video.mp4    takes your own
import { mkdirSync, mkdtempSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { root, runNode } from '../scripts/run.mjs';

mkdirSync(join(root, 'examples/output'), { recursive: true });
const folder = relative(root, mkdtempSync(join(root, 'examples/output/demo-')));

/**
 * @param {...string} args
 * @returns {void}
 */
function framescope(...args) {
  console.log(`\n$ framescope ${args.map((word) => (word.includes(' ') ? `'${word}'` : word)).join(' ')}`);
  runNode('dist/cli.js', args);
}

for (const [question, name, words] of [
  ['What limits the run?', 'batch', '-- node examples/thumbnails.mjs --variant serial'],
  ['Which frames were slow, and why?', 'service', '--budget 100 -- node examples/image-service.mjs --variant block'],
  ['Where does the memory go?', 'cache', '-- node examples/thumbnails.mjs --variant keep'],
]) {
  console.log(`\n# ${question}`);
  framescope('run', '-o', join(folder, name), ...words.split(' '));
}

// npm runs scripts in the package's root, and notes where the user was.
const ownFile = process.argv[2] && resolve(process.env.INIT_CWD ?? '.', process.argv[2]);
const clip = ownFile ?? join(folder, 'clip.ivf');
if (!ownFile) {
  console.log('\nEncoding a test clip with SVT-AV1…');
  runNode('examples/encode.mjs', [clip]);
}

framescope('run', '-o', join(folder, 'decode'), '--', 'node', 'examples/decode.mjs', clip);

// The WebAssembly build takes 8-bit AV1 alone, so the user's own file may not suit it.
if (!ownFile) {
  const decode = `node examples/decode.mjs ${clip} --workers 0`;
  framescope(
    'compare',
    '--exec',
    decode,
    `${decode} --wasm`,
    '--runs',
    '3',
    '-o',
    folder,
    '--html',
    join(folder, 'compare.html'),
  );
}
