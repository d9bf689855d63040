// All that sharp does goes through three functions of its addon, each with `(options, callback)`.
import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { attempt } from '../../base/errors.js';
import { maskLabel } from '../../base/secrets.js';
import { announced, intercept } from '../instrument/intercept.js';
import type { Trace } from '../instrument/trace.js';
import { formatOfImage, HEAD_BYTES } from './image-formats.js';
import type { Integration } from './integration.js';
import { noteSharpLevers } from './levers.js';
import { type LazyScope, lazyScope } from './recording.js';
import { labelPool } from './threads.js';

interface Input {
  buffer?: Uint8Array;
  file?: string;
  rawChannels?: number;
}

type Options = Record<string, unknown> & { input?: Input };

/** What a callback gets last. */
interface Info {
  format?: string;
  width?: number;
  height?: number;
}

const pipeline = lazyScope('sharp', 'pipeline', {
  fields: ['bytes', 'pixels'],
  meaning: {
    noun: 'image',
    roles: { file: 'name', from: 'source', to: 'kind', size: 'detail', settings: 'settings' },
    sizes: ['bytes', 'pixels'],
  },
});
const [metadata, stats] = ['metadata', 'stats'].map((name) =>
  lazyScope('sharp', name, {
    fields: ['bytes'],
    meaning: { roles: { file: 'name', from: 'source', size: 'detail' }, sizes: name === 'stats' ? ['bytes'] : [] },
  }),
);

const head = Buffer.alloc(HEAD_BYTES);

function headOf(file: string): Uint8Array {
  const descriptor = openSync(file, 'r');
  try {
    return head.subarray(0, readSync(descriptor, head, 0, HEAD_BYTES, 0));
  } finally {
    closeSync(descriptor);
  }
}

/** An input's size and format. Call it after libvips has read the file, so that the file is cached. */
function lookAt({ buffer, file, rawChannels }: Input): { bytes?: number; from?: string } {
  const found = file === undefined ? undefined : attempt(() => statSync(file));
  // Reading a pipe would take bytes from the program.
  if (file !== undefined && found?.isFile())
    return { bytes: found.size, from: attempt(() => formatOfImage(headOf(file))) };
  return { bytes: buffer?.length, from: buffer && (rawChannels ? 'raw' : formatOfImage(buffer)) };
}

const effortOf = (effort: unknown): string => `effort=${Number(effort)}`;
const andIf = (isOn: unknown, word: string): string => (isOn ? ` ${word}` : '');

/** The options that decide what the encoder costs, under the names that a program gives them. */
function settingsOf(format: unknown, options: Options): string | undefined {
  switch (format) {
    case 'jpeg':
      if (options.jpegTrellisQuantisation && options.jpegOptimiseScans) return 'mozjpeg';
      return options.jpegProgressive ? 'progressive' : undefined;
    case 'png':
      return `${options.pngPalette ? `${effortOf(options.pngEffort)} palette ` : ''}compressionLevel=${Number(options.pngCompressionLevel)}`;
    case 'webp':
    case 'heif':
    case 'jxl':
    case 'gif':
      return effortOf(options[`${format}Effort`]) + andIf(options[`${format}Lossless`], 'lossless');
    default:
      return undefined;
  }
}

/** The program may change the options for its next output while this one is under way, so they are read first. */
function describing(options: Options, hasOutput: boolean): (span: Trace, info: Info) => void {
  const { buffer, file, rawChannels } = options.input ?? {};
  const { formatOut, heifCompression } = options;
  const asked = settingsOf(formatOut, options);
  return (span, { format, width = 0, height = 0 }) => {
    const { bytes, from } = lookAt({ buffer, file, rawChannels });
    const made = hasOutput ? format : undefined;
    if (bytes !== undefined) span.set('bytes', bytes);
    if (made && width * height > 0) span.set('pixels', width * height);
    const to = made === 'heif' && heifCompression === 'av1' ? 'avif' : made;
    const settings = made && (formatOut === 'input' ? settingsOf(made, options) : asked);
    span.describe({ from, to, size: width * height > 0 ? `${width}x${height}` : undefined, settings });
    if (to && settings) noteSharpLevers(to, settings);
  };
}

function follow(exports: object, name: string, scopeOf: LazyScope): void {
  intercept(exports, name, (proceed, _, args) => {
    const [options = {}, callback] = args as [Options | undefined, unknown];
    const scope = scopeOf();
    const describe = scope && attempt(() => describing(options, scopeOf === pipeline));
    if (!describe || typeof callback !== 'function') return proceed();
    labelPool();
    return scope.trace(undefined, (span) => {
      const file = options.input?.file;
      if (typeof file === 'string') span.describe({ file: maskLabel('file', file) });
      // The callback gets an error, or else the data and then their description, or for a file only that.
      args[1] = announced(callback, (results) => {
        attempt(() => describe(span, results[0] ? {} : (results.at(-1) as Info)));
        span.finish(Boolean(results[0]));
      });
      return proceed();
    });
  });
}

export const sharp: Integration = {
  library: 'sharp',
  domain: 'sharp',
  file: /^sharp([-.].*)?\.node$/,
  needs: ['pipeline', 'metadata', 'stats'],
  instrument(exports) {
    for (const [name, scopeOf] of Object.entries({ pipeline, metadata, stats })) follow(exports, name, scopeOf);
  },
};
