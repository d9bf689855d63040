// Renders a share card from SVG for each post of a blog, in two lanes.
import { renderAsync, Resvg } from '@resvg/resvg-js';

const options = { font: { loadSystemFonts: false } };
const posts = Array.from({ length: 30 }, (_, index) => ({ hue: 12 * index }));

/** @type {(post: { hue: number }) => string} */
const template = ({ hue }) => `<svg xmlns="http://www.w3.org/2000/svg" width="1200" height="630">
  <filter id="glow"><feGaussianBlur stdDeviation="30"/></filter>
  <rect width="1200" height="630" fill="hsl(${hue}, 60%, 20%)"/>
  <circle cx="850" cy="315" r="260" fill="hsl(${hue}, 90%, 60%)" filter="url(#glow)"/>
  <rect x="80" y="200" width="560" height="230" rx="24" fill="white"/>
</svg>`;

/** @type {(svg: string) => Promise<Buffer>} */
async function makeCard(svg) {
  const picture = process.argv[2] === 'fixed' ? await renderAsync(svg, options) : new Resvg(svg, options).render();
  return picture.asPng();
}

async function lane() {
  while (posts.length > 0) await makeCard(template(posts.pop()));
}

await Promise.all([lane(), lane()]);
