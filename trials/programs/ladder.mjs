// Encodes each picture in four sizes.
import { Encoder } from 'node-av';
import { blankPicture, encodeAt } from './parts/av.mjs';

const renditions = [1080, 480, 360, 240].map((height) => ({
  encoder: Encoder.createSync('mpeg4', { threadCount: 1 }),
  picture: blankPicture(2 * Math.round((height * 8) / 9), height),
}));

for (let pts = 0; pts < 100; pts++) {
  for (const { encoder, picture } of renditions) encodeAt(encoder, picture, pts, 30);
}
