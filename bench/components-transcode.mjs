// node-av's side of components.mjs. What comes out at the end is dropped.
//   node bench/components-transcode.mjs CLIP FILTERS [ENCODER OPTIONS]
import { createRequire } from 'node:module';
import '../examples/av.mjs';

const api = createRequire(new URL('../examples/', import.meta.url)).resolve('node-av/api');
const { Decoder, Demuxer, Encoder, FilterAPI } = await import(api);
const [clip, filters, codec, options] = process.argv.slice(2);
const input = await Demuxer.open(clip);
const [decoder, filter] = [await Decoder.create(input.video()), FilterAPI.create(filters)];
const encoder = codec && (await Encoder.create(codec, { decoder, filter, options: JSON.parse(options) }));
// The asynchronous demuxer polls in a loop, whose CPU time would pass for that of whatever it waits for.
async function* packets() {
  yield* input.packetsSync();
}
const pictures = filter.frames(decoder.frames(packets()));
for await (const output of encoder ? encoder.packets(pictures) : pictures) output?.free();
await input.close();
