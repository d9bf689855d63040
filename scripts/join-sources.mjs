// Writes one source file that includes all the addon's, and prints its path. It compiles five times
// faster than they do apart, and lets the compiler inline across them. The argument is the NVTX source.
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';

const sources = readdirSync(new URL('../native', import.meta.url), { recursive: true, encoding: 'utf8' })
  .filter((path) => path.endsWith('.cc') && !path.startsWith('nvtx'))
  .sort();
const includes = [...sources, process.argv[2]].map((path) => `#include "${path}"\n`);
mkdirSync(new URL('../build', import.meta.url), { recursive: true });
writeFileSync(new URL('../build/joined.cc', import.meta.url), includes.join(''));
console.log('build/joined.cc');
