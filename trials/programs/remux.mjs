// Copies a clip's streams into a new file, a few times over.
import { Demuxer, Muxer, pipeline } from 'node-av/api';
import './parts/av.mjs';

for (let copy = 0; copy < 10; copy++) {
  const input = await Demuxer.open('even.mp4');
  const output = await Muxer.open('remuxed.mp4');
  await pipeline(input, output).completion;
  await output.close();
  await input.close();
}
