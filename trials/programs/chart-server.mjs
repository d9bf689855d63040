// Serves charts to steady clients, and encodes them off the event loop.
import { createCanvas } from '@napi-rs/canvas';
import { drawChart } from './parts/chart.mjs';
import { listen } from './parts/listen.mjs';
import { paced } from './parts/pace.mjs';

const server = await listen(async ({ url }, response) => {
  const canvas = createCanvas(640, 360);
  drawChart(canvas, Number(url.slice(1)));
  response.end(await canvas.encode('png'));
});

for await (const index of paced(60, 40)) await (await fetch(`${server}/${index}`)).arrayBuffer();
