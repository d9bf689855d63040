// Renders an animated chart to PNG pictures, in two lanes.
import { createCanvas } from '@napi-rs/canvas';
import { drawChart } from './parts/chart.mjs';

/** @type {(canvas: import('@napi-rs/canvas').Canvas) => Buffer | Promise<Buffer>} */
function saveFrame(canvas) {
  return process.argv[2] === 'fixed' ? canvas.encode('png') : canvas.toBuffer('image/png');
}

let next = 0;
async function lane() {
  const canvas = createCanvas(1280, 720);
  while (next < 100) {
    drawChart(canvas, next++);
    await saveFrame(canvas);
  }
}

await Promise.all([lane(), lane()]);
