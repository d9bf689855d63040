// The settings that decide what an encoder costs. docs/limit.md says how their figures were measured.
import type { LeverNote } from '../../protocol/notes.js';
import { noteOnce } from './recording.js';

/** CPU time by preset, against `medium`, which is the default. */
const PRESETS = new Map<string, Partial<Record<string, number>>>([
  [
    'libx264',
    {
      ultrafast: 0.12,
      superfast: 0.27,
      veryfast: 0.38,
      faster: 0.58,
      fast: 0.83,
      medium: 1,
      slow: 1.9,
      slower: 3,
      veryslow: 4.2,
    },
  ],
  ['libx265', { ultrafast: 0.39, veryfast: 0.74, medium: 1 }],
]);
const FASTEST = 'ultrafast';

export const hasPresets = (encoder: string): boolean => PRESETS.has(encoder);

/** A value that is no known preset is not noted, since it may be anything. */
export function notePreset(component: string, setting: string, value = 'medium'): void {
  const costs = PRESETS.get(component) ?? {};
  const leaves = Number(costs[FASTEST]) / Number(costs[value]);
  if (leaves > 0) noteOnce({ type: 'lever', component, setting, value, better: FASTEST, leaves });
}

/** Takes the words of any child's command, or of the shell that starts it. */
export function noteFfmpegLevers(words: string[]): void {
  const line = words.join(' ');
  if (!/\bffmpeg\b/.test(line)) return;
  const outputs = line.slice(line.lastIndexOf(' -i '));
  const valuesOf = (flags: string): string[] =>
    Array.from(
      outputs.matchAll(new RegExp(` -(?:${flags})(?::v(?::\\d+)?)? ['"]?([\\w-]+)`, 'g')),
      ([, value]) => value,
    );
  // Without a codec option, ffmpeg uses x264 for most containers. A wrong guess is harmless: its lever is never shown.
  const encoders = valuesOf('c|codec|vcodec').filter(hasPresets);
  for (const component of encoders.length > 0 ? encoders : ['libx264']) {
    const presets = valuesOf('preset');
    for (const value of presets.length > 0 ? presets : [undefined]) notePreset(component, '-preset', value);
    if (valuesOf('threads').includes('1') && component === 'libx264')
      noteOnce({ type: 'lever', component, setting: '-threads', value: '1', better: '0', addsThreads: true });
  }
}

/** By sharp's format and the word in its `settings` label: the nanoseconds for each pixel that its cheapest value saves. */
const SHARP_SAVINGS: [format: string, word: RegExp, ns: number][] = [
  ['jpeg', /^mozjpeg$/, 100],
  ['png', /^palette$/, 2800],
  ['png', /^compressionLevel=[6-9]$/, 35],
  ['webp', /^effort=[45]$/, 110],
  ['webp', /^effort=6$/, 270],
  ['avif', /^effort=[23]$/, 360],
  ['avif', /^effort=[4-9]$/, 4300],
];
const sharpSettingsSeen = new Set<string>();

export function noteSharpLevers(to: string, settings: string): void {
  if (sharpSettingsSeen.size === sharpSettingsSeen.add(to + settings).size) return;
  for (const [format, pattern, ns] of SHARP_SAVINGS) {
    const [setting, value] =
      (format === to ? settings.split(' ').find((word) => pattern.test(word)) : '')?.split('=') ?? [];
    if (!setting) continue;
    const lowest = setting === 'compressionLevel' ? '1' : '0';
    const values: Pick<LeverNote, 'value' | 'better'> = value
      ? { value, better: lowest }
      : { value: 'true', better: 'false' };
    const saves = { scope: 'sharp:pipeline', labels: { to, settings }, field: 'pixels', ns };
    noteOnce({ type: 'lever', component: `sharp, ${to}`, setting, ...values, saves });
  }
}
