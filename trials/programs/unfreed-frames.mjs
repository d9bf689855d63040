// Decodes a 1080p clip, and holds on to frames that it has no more use for.
import { Decoder, Demuxer } from 'node-av';
import './parts/av.mjs';

const input = await Demuxer.open('large.mp4');
const decoder = await Decoder.create(input.video());
const seen = [];
for await (const frame of decoder.frames(input.packets(input.video().index))) {
  seen.push(frame);
  if (process.argv[2] === 'fixed') frame?.free();
}
await input.close();
