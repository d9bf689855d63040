// A component has one colour on a page. Each colour suits dark text, and both light and dark mode.
import { getOrAdd, mostOf } from '../../base/collections.js';
import type { PageComponent } from '../page/data.js';

const OWN = 'hsl(125 45% 62%)';
const OTHER = 'hsl(212 10% 68%)';
// These components are in most runs, so their colours are fixed. They are dull, so that the user's stand out.
const OF_RUNTIME = new Map([
  ['Node.js', 'hsl(175 17% 50%)'],
  ['compiler', 'hsl(335 30% 78%)'],
  ['loading modules', 'hsl(50 32% 62%)'],
  ['garbage collector', 'hsl(270 35% 70%)'],
  ['kernel', 'hsl(15 28% 62%)'],
  ['framescope', 'hsl(225 28% 82%)'],
]);
// Green is left to the user's own code, and yellow to the matches of a search.
const HUES = [20, 75, 195, 255, 320];
const LIGHTNESSES = [74, 85, 64];

const hues = new Map<string, number>();
const colors = new Map<string, string>();
/** How many components have each hue. */
const uses = new Map<number, number>();

/** FNV-1a */
function hashOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash >>> 0;
}

/** The least used hue. The hash breaks ties, so that a name mostly keeps its hue from page to page. */
function freeHue(family: string): number {
  const turn = hashOf(family) % HUES.length;
  return mostOf([...HUES.slice(turn), ...HUES.slice(0, turn)], (hue) => -(uses.get(hue) ?? 0)) ?? HUES[turn];
}

/** `sharp, jpeg` and `sharp` get two shades of one hue. */
function newColor(name: string): string {
  const [family] = name.split(', ');
  const hue = getOrAdd(hues, family, () => freeHue(family));
  const used = uses.get(hue) ?? 0;
  uses.set(hue, used + 1);
  return `oklch(${LIGHTNESSES[used % LIGHTNESSES.length]}% 0.13 ${hue})`;
}

/** A CSS colour, which a canvas takes too. The components that are asked for first differ most. */
export function componentColor({ name, kind }: PageComponent): string {
  if (kind === 'own') return OWN;
  if (kind === 'other') return OTHER;
  return (kind === 'runtime' ? OF_RUNTIME.get(name) : undefined) ?? getOrAdd(colors, name, () => newColor(name));
}
