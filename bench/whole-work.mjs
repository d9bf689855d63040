// The programs of whole.mjs, which have never heard of framescope. Each prints its peak memory in bytes.
//   node bench/whole-work.mjs NAME [INPUT]
import { createRequire } from 'node:module';

const { resolve } = createRequire(new URL('../examples/', import.meta.url));
const [name, input] = process.argv.slice(2);

/** @returns {Promise<void>} */
async function batch() {
  const { default: sharp } = await import(resolve('sharp'));
  sharp.concurrency(2);
  let started = 0;
  const convertAll = async () => {
    while (started++ < 400) await sharp(input).resize(640).jpeg().toBuffer();
  };
  await Promise.all([convertAll(), convertAll(), convertAll(), convertAll()]);
}

/** @returns {Promise<void>} */
async function transcode() {
  const { Decoder, Encoder, FilterAPI, openVideo, packetsOf } = await import('../examples/av.mjs');
  const video = openVideo(input);
  const [decoder, filter] = [await Decoder.create(video.stream, { threadCount: 2 }), FilterAPI.create('scale=854:480')];
  const encoder = await Encoder.create('libx264', { decoder, filter, threadCount: 4, options: { preset: 'veryfast' } });
  // The asynchronous demuxer polls in a loop, so its CPU time would depend on how long it waits.
  async function* packets() {
    yield* packetsOf(video);
  }
  for await (const packet of encoder.packets(filter.frames(decoder.frames(packets())))) packet?.free();
}

await { batch, transcode }[name]();
console.log(1024 * process.resourceUsage().maxRSS);
