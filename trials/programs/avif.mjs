// Makes thumbnails, and every tenth is an AVIF.
import sharp from 'sharp';

const effort = process.argv[2] === 'fixed' ? 0 : 4;

for (let index = 0; index < 30; index++) {
  const thumbnail = sharp('photo.jpg').resize(400);
  await (index % 10 === 9 ? thumbnail.avif({ effort }) : thumbnail.jpeg()).toBuffer();
}
