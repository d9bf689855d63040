// Prints the addon's sources, but for NVTX's two, which binding.gyp chooses between.
import { readdirSync } from 'node:fs';

const sources = readdirSync(new URL('../native', import.meta.url), { recursive: true, encoding: 'utf8' })
  .filter((path) => path.endsWith('.cc') && !path.startsWith('nvtx'))
  .sort();
console.log(sources.map((path) => `native/${path}`).join(' '));
