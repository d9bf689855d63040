// Makes thumbnails of an album, two at a time. Its photos differ in size, as people's do.
import sharp from 'sharp';

const album = Array(20).fill(['photo.jpg', 'small.jpg', 'small.jpg', 'large.jpg', 'photo.jpg']).flat();

async function lane() {
  while (album.length > 0) await sharp(album.pop()).resize(320).toBuffer();
}

await Promise.all([lane(), lane()]);
