import { invalid, shown } from '../../base/checks.js';

const NAMED_COLORS = {
  black: 0x000000,
  blue: 0x0000ff,
  cyan: 0x00ffff,
  gray: 0x808080,
  green: 0x008000,
  magenta: 0xff00ff,
  orange: 0xffa500,
  purple: 0x800080,
  red: 0xff0000,
  white: 0xffffff,
  yellow: 0xffff00,
};

/** `0xRRGGBB`, `0xAARRGGBB`, `'#rrggbb'`, `'#rgb'` or a name. */
export type Color = number | `#${string}` | keyof typeof NAMED_COLORS;

const OPAQUE = 0xff000000;

function toNumber(color: unknown): number | undefined {
  if (typeof color === 'number') return color >>> 0 === color ? color : undefined;
  if (typeof color !== 'string') return undefined;
  if (/^#[\da-f]{6}$/i.test(color)) return Number.parseInt(color.slice(1), 16);
  if (/^#[\da-f]{3}$/i.test(color)) return toNumber(color.replaceAll(/\w/g, '$&$&'));
  return new Map(Object.entries(NAMED_COLORS)).get(color.toLowerCase());
}

export function toArgb(color: unknown): number {
  const number = toNumber(color);
  if (number === undefined) {
    throw invalid(
      `color must be 0xRRGGBB, 0xAARRGGBB, '#rrggbb' or one of ${Object.keys(NAMED_COLORS).join(', ')}, not ${shown(color)}.`,
    );
  }
  return number > 0xffffff ? number : number + OPAQUE;
}
