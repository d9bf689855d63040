// Packs an album into a ZIP file for download. Its photos and clips are compressed already.
import { createWriteStream } from 'node:fs';
import { devNull } from 'node:os';
import { pipeline } from 'node:stream/promises';
import { ZipArchive } from 'archiver';

const album = [...Array(20).fill('large.jpg'), ...Array(3).fill('even.mp4')];

/** @type {(files: string[], output: import('node:stream').Writable) => Promise<void>} */
async function packAlbum(files, output) {
  const archive = new ZipArchive(process.argv[2] === 'fixed' ? { store: true } : { zlib: { level: 9 } });
  for (const [index, file] of files.entries()) archive.file(file, { name: `${index}-${file}` });
  await Promise.all([pipeline(archive, output), archive.finalize()]);
}

await packAlbum(album, createWriteStream(devNull));
