import { frameKey } from '../../recording/tables.js';
import type { ChartData, Packed } from '../chart-data.js';

export type Frames = ChartData<Float64Array>;

async function unpack(packed: Packed): Promise<Float64Array> {
  const text = atob(packed);
  const deflated = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) deflated[at] = text.charCodeAt(at);
  const planes = new Uint8Array(
    await new Response(new Blob([deflated]).stream().pipeThrough(new DecompressionStream('deflate'))).arrayBuffer(),
  );
  const bytes = new Uint8Array(planes.length);
  const rows = planes.length / 8;
  for (let plane = 0; plane < 8; plane++)
    for (let row = 0; row < rows; row++) bytes[8 * row + plane] = planes[plane * rows + row];
  return new Float64Array(bytes.buffer);
}

export async function unpackFrames(data: ChartData): Promise<Frames> {
  const all = (columns: Packed[]): Promise<Float64Array[]> => Promise.all(columns.map(unpack));
  const metrics = data.metrics.map(async (metric) => ({
    ...metric,
    sides: await all(metric.sides),
    ownElapsed: metric.ownElapsed && (await all(metric.ownElapsed)),
  }));
  return {
    ...data,
    frame: await unpack(data.frame),
    frameRest: data.frameRest === undefined ? undefined : await unpack(data.frameRest),
    thread: await unpack(data.thread),
    metrics: await Promise.all(metrics),
  };
}

export function keyAt({ frame, frameRest }: Frames, row: number): string {
  return Number.isInteger(row) && row >= 0 && row < frame.length ? String(frameKey(frame[row], frameRest?.[row])) : '';
}

/** The row of a frame, on that thread if it ran on several. -1 if there is none. */
export function findFrame(frames: Frames, key: string, thread = ''): number {
  let first = -1;
  for (let row = frames.frame.indexOf(Number(key)); row >= 0 && frames.frame[row] === Number(key); row++) {
    if (frames.frameRest && keyAt(frames, row) !== key) continue;
    if (frames.threadNames[frames.thread[row]] === thread) return row;
    if (first < 0) first = row;
  }
  return first;
}

/** New less base, or the only side. */
export function differenceOf(sides: Float64Array[]): Float64Array {
  return sides.length === 1 ? sides[0] : sides[1].map((value, row) => value - sides[0][row]);
}
