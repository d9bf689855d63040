// Every output of sharp goes through its addon's `pipeline(options, callback)`.
import { statSync } from 'node:fs';
import { attempt } from '../../base/errors.js';
import { announced, intercept } from '../instrument/intercept.js';
import type { Integration } from './integration.js';
import { lazyScope } from './recording.js';
import { labelPool } from './threads.js';

interface Input {
  buffer?: { length: number };
  file?: string;
}

const pipeline = lazyScope('sharp', 'pipeline', ['bytes', 'pixels']);

/** Asked once libvips has read the file, when its size is in memory. An image that sharp creates has no bytes. */
function bytesOf({ buffer, file }: Input): number | undefined {
  const stats = file === undefined ? undefined : attempt(() => statSync(file));
  return stats?.isFile() ? stats.size : buffer?.length;
}

export const sharp: Integration = {
  library: 'sharp',
  domain: 'sharp',
  file: /^sharp([-.].*)?\.node$/,
  needs: ['pipeline'],
  instrument(exports) {
    intercept(exports, 'pipeline', (proceed, _, args) => {
      const [options, callback] = args as [{ input?: Input } | undefined, unknown];
      const scope = pipeline();
      if (!scope || typeof callback !== 'function') return proceed();
      labelPool();
      const { buffer, file } = options?.input ?? {};
      return scope.trace(undefined, (span) => {
        // The callback gets an error, or else the data and then their description, or for a file only that.
        args[1] = announced(callback, (results) => {
          const { width = 0, height = 0 } = (results.at(-1) ?? {}) as { width?: number; height?: number };
          const bytes = bytesOf({ buffer, file });
          if (bytes !== undefined) span.set('bytes', bytes);
          if (width * height > 0) span.set('pixels', width * height);
          span.finish(Boolean(results[0]));
        });
        return proceed();
      });
    });
  },
};
