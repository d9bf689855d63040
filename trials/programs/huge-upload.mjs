// Turns each upload upright. One of them is a panorama of 120 million pixels.
import sharp from 'sharp';

const limitInputPixels = process.argv[2] === 'fixed' ? 50e6 : true;

for (let index = 0; index < 60; index++) {
  const upload = sharp(index === 30 ? 'panorama.jpg' : 'photo.jpg', { limitInputPixels });
  await upload
    .rotate(90)
    .resize(800)
    .jpeg()
    .toBuffer()
    .catch(() => console.log('refused'));
}
