// A component has one colour on every page and chart. Each colour suits dark text, and both light and dark mode.
import type { Component } from '../../analysis/stacks/components.js';

const OWN = 'hsl(125 45% 62%)';
const OTHER = 'hsl(212 10% 68%)';
// These components are in most runs, so they get fixed colours that the hash cannot make alike.
const OF_RUNTIME = new Map([
  ['Node.js', 'hsl(175 25% 58%)'],
  ['compiler', 'hsl(335 30% 78%)'],
  ['loading modules', 'hsl(50 32% 62%)'],
  ['garbage collector', 'hsl(270 35% 70%)'],
]);
// The hues go round from cyan to yellow, and leave green to the user's own code.
const HUES = { first: 175, step: 25, count: 11 };
const LIGHTNESSES = [60, 70, 80];

/** FNV-1a */
function hashOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash >>> 0;
}

/** A CSS colour, which a canvas takes too. The runtime's components are dull, so that the user's stand out. */
export function componentColor(name: string, kind: Component['kind']): string {
  if (kind === 'own') return OWN;
  if (kind === 'other') return OTHER;
  const fixed = kind === 'runtime' ? OF_RUNTIME.get(name) : undefined;
  if (fixed) return fixed;
  const hash = hashOf(name);
  const hue = (HUES.first + HUES.step * (hash % HUES.count)) % 360;
  const lightness = LIGHTNESSES[Math.floor(hash / HUES.count) % LIGHTNESSES.length];
  return `hsl(${hue} ${kind === 'runtime' ? 25 : 62}% ${lightness}%)`;
}
