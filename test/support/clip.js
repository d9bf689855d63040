import { execFileSync } from 'node:child_process';
import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { builtTool, root } from './tools.js';

export const example = (name, ...args) => [process.execPath, join(root, 'examples', name), ...args];

/** An AV1 clip, with a key frame every 60. It is encoded once. */
export function testClip(frames = 90, size = '640x360') {
  const clip = builtTool(`clip-${frames}-${size}.ivf`);
  if (!existsSync(clip)) {
    const [node, ...args] = example('encode.mjs', `${clip}.${process.pid}`, '--frames', String(frames), '--size', size);
    execFileSync(node, args);
    renameSync(`${clip}.${process.pid}`, clip);
  }
  return clip;
}
