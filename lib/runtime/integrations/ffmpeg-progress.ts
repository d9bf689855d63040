// The speed that a spawned ffmpeg prints, where that goes to the program anyway.
import type { Readable } from 'node:stream';
import { type MaskedCommand, programOf } from '../../base/secrets.js';
import { observeMethod } from '../instrument/intercept.js';

const STDERR = 2;
// The last report of progress, and the statistics that an encoder prints after it.
const TAIL_BYTES = 8192;

/** The descriptors of ffmpeg's log and of its `-progress` reports. Any other pipe may carry media. */
function progressDescriptors(command: MaskedCommand): number[] {
  if (!programOf(command).startsWith('ffmpeg')) return [];
  const [given, number = '1'] = /\s-progress\s+(?:pipe:(\d+)?|-(?!\S))/.exec(command.join(' ')) ?? [];
  return given === undefined ? [STDERR] : [...new Set([STDERR, Number(number)])];
}

function speedIn(output: unknown): number | undefined {
  if (!Buffer.isBuffer(output)) return undefined;
  const reports = output.toString('latin1', output.length - TAIL_BYTES).matchAll(/\sspeed= *([\d.]+(?:e[-+]\d+)?)x/g);
  const speed = Number([...reports].at(-1)?.[1]);
  return speed > 0 && speed < Infinity ? speed : undefined;
}

/** For a child that has ended. `outputs` go by its descriptors. */
export function lastSpeedIn(command: MaskedCommand, outputs: unknown[]): number | undefined {
  return progressDescriptors(command)
    .map((descriptor) => speedIn(outputs[descriptor]))
    .find(Boolean);
}

/** The result always holds the latest speed. A listener would start the stream, so this looks at what is put into it. */
export function followProgress(command: MaskedCommand, pipes: (Readable | null | undefined)[]): { speed?: number } {
  const progress: { speed?: number } = {};
  for (const pipe of progressDescriptors(command).flatMap((descriptor) => pipes[descriptor] ?? [])) {
    observeMethod(pipe, 'push', 'before', (_, chunk) => {
      progress.speed = speedIn(chunk) ?? progress.speed;
    });
  }
  return progress;
}
