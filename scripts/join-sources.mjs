// Writes one source file that includes all the addon's, and prints its path. It compiles five times
// faster than they do apart, and lets the compiler inline across them. The argument is the NVTX source.
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';

/** @type {(path: string) => URL} */
const inPackage = (path) => new URL(`../${path}`, import.meta.url);

const sources = readdirSync(inPackage('native'), { recursive: true, encoding: 'utf8' })
  .filter((path) => path.endsWith('.cc') && !path.startsWith('nvtx'))
  .sort();
const includes = [...sources, process.argv[2]].map((path) => `#include "${path}"\n`);
mkdirSync(inPackage('build'), { recursive: true });
writeFileSync(inPackage('build/joined.cc'), includes.join(''));
console.log('build/joined.cc');
