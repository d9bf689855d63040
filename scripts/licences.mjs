// Gathers the licences of the packages that end up inside the bundles.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/**
 * @param {string} folder a package's
 * @returns {{ title: string, text: string }}
 */
function licenceOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  if (files.length === 0) throw new Error(`${name} has no licence file, so it cannot be bundled.`);
  const texts = files.map((file) => readFileSync(join(folder, file), 'utf8').trim());
  return { title: `${name} ${version} (${license})`, text: texts.join('\n\n') };
}

/**
 * Packages whose licences are the same word for word share one copy.
 * @param {string[]} folders
 * @returns {string}
 */
function licencesOf(folders) {
  const titlesByText = new Map();
  for (const { title, text } of folders.map(licenceOf))
    titlesByText.set(text, `${titlesByText.get(text) ?? ''}${title}\n`);
  return [...titlesByText].map(([text, titles]) => `${titles}\n${text}`).join(`\n\n${'-'.repeat(80)}\n\n`);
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
    text: () => licencesOf([...folders].filter(Boolean).sort()),
  };
}
