// Writes the credit into each photo of a gallery. It asks a slow catalogue for the author of each.
import got from 'got';
import sharp from 'sharp';
import { listen } from './parts/listen.mjs';

const catalogue = await listen(({ url }, response) => {
  // An open connection would keep the program alive.
  response.setHeader('Connection', 'close');
  setTimeout(() => response.end(JSON.stringify({ name: `Author ${url.split('/').pop()}` })), 200);
});
const photos = Array.from({ length: 24 }, (_, index) => ({ file: 'small.jpg', author: index % 2 }));
const known = new Map();

/** @type {(id: number) => Promise<{ name: string }>} */
async function lookUpAuthor(id) {
  const author = known.get(id) ?? (await got(`${catalogue}/authors/${id}`).json());
  if (process.argv[2] === 'fixed') known.set(id, author);
  return author;
}

async function lane() {
  while (photos.length > 0) {
    const { file, author } = photos.pop();
    const { name } = await lookUpAuthor(author);
    await sharp(file)
      .resize(400)
      .withExif({ IFD0: { Artist: name } })
      .toBuffer();
  }
}

await Promise.all([lane(), lane()]);
