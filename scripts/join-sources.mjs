// Writes one source file that includes all the addon's, and prints its path. It compiles five times
// faster than they do apart, and lets the compiler inline across them. The argument is the NVTX source.
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { brotliDecompressSync } from 'node:zlib';

/** @type {(path: string) => URL} */
const inPackage = (path) => new URL(`../${path}`, import.meta.url);

// An installed package has the sources in one compressed file, because so many small ones take a megabyte of disk.
const folder = existsSync(inPackage('native')) ? 'native' : 'build/native';
if (folder !== 'native') {
  const texts = JSON.parse(brotliDecompressSync(readFileSync(inPackage('dist/native.json.br'))).toString());
  for (const [path, text] of Object.entries(texts)) {
    const file = inPackage(`${folder}/${path}`);
    mkdirSync(new URL('.', file), { recursive: true });
    writeFileSync(file, text);
  }
}

const sources = readdirSync(inPackage(folder), { recursive: true, encoding: 'utf8' })
  .filter((path) => path.endsWith('.cc') && !path.startsWith('nvtx'))
  .sort();
const includes = [...sources, process.argv[2]].map((path) => `#include "${path}"\n`);
mkdirSync(inPackage('build'), { recursive: true });
writeFileSync(inPackage('build/joined.cc'), includes.join(''));
console.log('build/joined.cc');
