// An image's format, by its first bytes. A file's name may say something else, and sharp does not tell what it read.

export const HEAD_BYTES = 32;

// The names are sharp's, except that it calls AVIF `heif`.
const SIGNATURES = Object.entries({
  gif: /^47494638/,
  webp: /^52494646.{8}57454250/,
  avif: /^.{8}66747970(.{8})*617669(66|73)/,
  heif: /^.{8}66747970/,
  tiff: /^(49492[ab]00|4d4d002[ab])/,
  jxl: /^(ff0a|0000000c4a584c20)/,
  jp2: /^(0000000c6a502020|ff4fff51)/,
  pdf: /^25504446/,
  svg: /^(efbbbf)?(20|09|0a|0d)*3c/,
});

export function formatOfImage(bytes: Uint8Array): string | undefined {
  // Nearly all images are JPEG or PNG, which are told without making a string.
  if (bytes[0] === 0xff && bytes[1] === 0xd8) return 'jpeg';
  if (bytes[0] === 0x89 && bytes[1] === 0x50) return 'png';
  const head = Buffer.from(bytes.subarray(0, HEAD_BYTES)).toString('hex');
  return SIGNATURES.find(([, signature]) => signature.test(head))?.[0];
}
