// One side of the gate's experiment on the preload's scopes: node-av transcodes a clip with its sound.
//   node bench/gate-transcode.mjs CLIP OUTPUT
import { createRequire } from 'node:module';
import '../examples/av.mjs';

const api = createRequire(new URL('../examples/', import.meta.url)).resolve('node-av/api');
const { Decoder, Demuxer, Encoder, FilterAPI, Muxer, pipeline } = await import(api);
const [input, output] = [await Demuxer.open(process.argv[2]), await Muxer.open(process.argv[3])];
const [pictures, sound] = [await Decoder.create(input.video()), await Decoder.create(input.audio())];
const filter = FilterAPI.create('scale=854:480');
const video = await Encoder.create('libx264', { decoder: pictures, filter, options: { preset: 'veryfast' } });
const audio = await Encoder.create('aac', { decoder: sound });
await pipeline(input, { video: [pictures, filter, video], audio: [sound, audio] }, output).completion;
await output.close();
await input.close();
