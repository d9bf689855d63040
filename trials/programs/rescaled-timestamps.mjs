// Transcodes a short clip. An encoder that is given its decoder rescales the timestamps.
import { Decoder, Demuxer, Encoder } from 'node-av';
import './parts/av.mjs';

const input = await Demuxer.open('short.mp4');
const decoder = await Decoder.create(input.video());
const encoder = await Encoder.create('libx264', { decoder, options: { preset: 'ultrafast' } });
for await (const packet of encoder.packets(decoder.frames(input.packets(input.video().index)))) packet?.free();
await input.close();
