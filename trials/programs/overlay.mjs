// Draws a live overlay 20 times a second, and reads its pixels into a new buffer each time.
import { createCanvas } from '@napi-rs/canvas';
import { drawChart } from './parts/chart.mjs';
import { paced } from './parts/pace.mjs';

const canvas = createCanvas(1280, 720);

/** @type {(index: number) => Uint8ClampedArray} */
function render(index) {
  drawChart(canvas, index);
  return canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data;
}

for await (const index of paced(60, 50)) render(index);
