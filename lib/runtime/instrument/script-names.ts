// What the sampler needs from a thread to name its JavaScript.
import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { parseV8Name } from '../../protocol/stacks.js';
import type { Addon } from '../addon/types.js';

/** Passes on the maps that Node holds for the scripts in which samples fell. Only files and positions are kept. */
export function passSourceMaps(native: Addon): void {
  if (!process.sourceMapsEnabled) return;
  const scripts = new Set(native.takeSampledFunctions().map((name) => parseV8Name(name)?.script ?? ''));
  for (const script of scripts) {
    if (!/^(\/|file:)/.test(script) || !native.lacksSourceMap(native.scriptWithoutSource(script))) continue;
    // Decoding a large map takes long, so one that is on disk is left to the reader.
    if (existsSync(`${script.startsWith('file:') ? fileURLToPath(script) : script}.map`)) continue;
    const payload = process.getBuiltinModule('node:module').findSourceMap(script)?.payload;
    if (!payload) continue;
    const { sources = [], mappings } = payload as { sources?: (string | null)[]; mappings?: string };
    const map = { sources: sources.map((source) => native.scriptWithoutSource(source ?? '')), names: [], mappings };
    native.addSourceMap(native.scriptWithoutSource(script), JSON.stringify(map));
  }
}
