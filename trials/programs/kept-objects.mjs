// Finds the bright spots of each picture, and remembers them for a tracker that needs only the last few.
import sharp from 'sharp';

const mostKept = process.argv[2] === 'fixed' ? 5 : Infinity;
const tracks = [];

/** @type {(pixels: Buffer) => object[]} */
function findSpots(pixels) {
  const spots = [];
  for (let at = 0; at < pixels.length; at += 4)
    spots.push({ x: at % 320, y: Math.floor(at / 320), light: pixels[at] / 255 });
  return spots;
}

for (let index = 0; index < 300; index++) {
  tracks.push(findSpots(await sharp('photo.jpg').resize(320, 200).greyscale().raw().toBuffer()));
  if (tracks.length > mostKept) tracks.shift();
}
