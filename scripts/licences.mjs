// Gathers the licences of the packages that end up inside the bundles.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/**
 * @param {string} folder a package's
 * @returns {string}
 */
function licenceOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  if (files.length === 0) throw new Error(`${name} has no licence file, so it cannot be bundled.`);
  const texts = files.map((file) => readFileSync(join(folder, file), 'utf8').trim());
  return [`${name} ${version} (${license})`, ...texts].join('\n\n');
}

/** @returns {{ plugin: import('rolldown').Plugin, text(): string }} */
export function licenceCollector() {
  const folders = new Set();
  return {
    plugin: {
      name: 'licences',
      renderChunk(_, { moduleIds }) {
        for (const id of moduleIds) folders.add(/^(.*\/node_modules\/(?:@[^/]+\/)?[^/]+)\//.exec(id)?.[1]);
      },
    },
    text: () =>
      [...folders]
        .filter(Boolean)
        .sort()
        .map(licenceOf)
        .join(`\n\n${'-'.repeat(80)}\n\n`),
  };
}
