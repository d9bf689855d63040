// A thumbnail server with steady clients, who ask for three sizes.
import sharp from 'sharp';
import { listen } from './parts/listen.mjs';
import { paced } from './parts/pace.mjs';

const server = await listen(async ({ url }, response) => {
  response.end(
    await sharp('photo.jpg')
      .resize(Number(url.slice(1)))
      .toBuffer(),
  );
});

for await (const index of paced(50, 60)) {
  await (await fetch(`${server}/${[200, 320, 400][index % 3]}`)).arrayBuffer();
}
