// The three steps of a transcoder. Pictures pass between them as plain YUV, which any thread can take.
import { createAv1Encoder, Decoder, FilterAPI, Frame, openVideo, packetsOf } from './av.mjs';

const SCALED = { width: 160, height: 90 };
const YUV420 = 0;

/**
 * @param {Buffer} pixels
 * @param {{ width: number, height: number }} size
 * @param {number} index
 * @returns {import('node-av').Frame}
 */
function toFrame(pixels, { width, height }, index) {
  return Frame.fromVideoBuffer(pixels, {
    width,
    height,
    format: YUV420,
    timeBase: { num: 1, den: 30 },
    pts: BigInt(index),
  });
}

/**
 * @param {import('node-av').Frame[]} frames
 * @returns {Buffer[]}
 */
function toPixels(frames) {
  const pictures = frames.map((frame) => frame.toBuffer());
  for (const frame of frames) frame.free();
  return pictures;
}

/** @typedef {(item: any) => Buffer[] | Promise<Buffer[]>} Step */

/**
 * @param {string} file 8-bit 4:2:0 video
 * @param {string} filters what the scaling step applies first, as FFmpeg writes them
 * @returns {{ packets: Iterable<import('node-av').Packet>, pictureBytes: number, open: Record<string, () => Step> }}
 */
export function transcodeSteps(file, filters) {
  const video = openVideo(file);
  const size = video.stream.codecpar;
  const open = {
    decode() {
      const decoder = Decoder.createSync(video.stream, { threadCount: 1 });
      return (packet) => toPixels(decoder.decodeAllSync(packet));
    },
    scale() {
      const filter = FilterAPI.create(`${filters},scale=${SCALED.width}:${SCALED.height}`);
      let index = 0;
      // In the pool. On the event loop it would hold up the encoder's callbacks, and make that look busy too.
      return async (pixels) => {
        const frame = toFrame(pixels, size, index++);
        const scaled = toPixels(await filter.processAll(frame));
        frame.free();
        return scaled;
      };
    },
    encode() {
      const encoder = createAv1Encoder(11, 1);
      let index = 0;
      return async (pixels) => {
        const packets = await encoder.encodeAll(pixels && toFrame(pixels, SCALED, index++));
        if (!pixels) encoder.close();
        return packets.map((packet) => packet.data);
      };
    },
  };
  return { packets: packetsOf(video), pictureBytes: 2 * size.width * size.height, open };
}
