import { execFileSync } from 'node:child_process';
import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { builtTool, root } from './tools.js';

export const example = (name, ...args) => [process.execPath, join(root, 'examples', name), ...args];

/** An AV1 clip of 90 frames, with key frames at 0 and 60. It is encoded once. */
export function testClip() {
  const clip = builtTool('clip.ivf');
  if (!existsSync(clip)) {
    const [node, ...args] = example('encode.mjs', `${clip}.${process.pid}`, '--frames', '90');
    execFileSync(node, args);
    renameSync(`${clip}.${process.pid}`, clip);
  }
  return clip;
}
