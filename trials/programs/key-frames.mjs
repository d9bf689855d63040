// Decodes a clip of a still photo, so that its key frames hold nearly all of its bytes.
import { Decoder, Demuxer } from 'node-av';
import './parts/av.mjs';

const input = await Demuxer.open('still.mp4');
const decoder = await Decoder.create(input.video());
for await (const frame of decoder.frames(input.packets(input.video().index))) frame?.free();
await input.close();
