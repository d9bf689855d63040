import { Frame, Log, Rational } from 'node-av';
import { AV_LOG_ERROR, AV_PIX_FMT_YUV420P } from 'node-av/constants';

Log.setLevel(AV_LOG_ERROR);

/**
 * @param {object} settings those of node-av's Frame
 * @returns {Frame}
 */
export function blankFrame(settings) {
  const frame = new Frame();
  frame.alloc();
  Object.assign(frame, settings);
  frame.getBuffer();
  for (const plane of frame.data) plane.fill(0);
  return frame;
}

/** @type {(width: number, height: number) => Frame} */
export const blankPicture = (width, height) => blankFrame({ width, height, format: AV_PIX_FMT_YUV420P });

/**
 * @param {import('node-av').Encoder} encoder
 * @param {Frame} frame
 * @param {number} pts
 * @param {number} ticksPerSecond
 * @returns {void}
 */
export function encodeAt(encoder, frame, pts, ticksPerSecond) {
  Object.assign(frame, { pts: BigInt(pts), timeBase: new Rational(1, ticksPerSecond) });
  for (const packet of encoder.encodeAllSync(frame)) packet.free();
}
