// node-av, and the few things that every example does with it.

// Node 20 lacks this, and without it node-av's demuxer silently yields nothing.
Promise.withResolvers ??= () => {
  const parts = {};
  parts.promise = new Promise((resolve, reject) => Object.assign(parts, { resolve, reject }));
  return parts;
};
// SVT-AV1 prints its settings on stderr unless told otherwise.
process.env.SVT_LOG ??= '1';

export const { Decoder, Demuxer, Encoder, FilterAPI, Muxer } = await import('node-av/api');
export const { Frame, Log } = await import('node-av/lib');
const { AV_LOG_ERROR } = await import('node-av/constants');
Log.setLevel(AV_LOG_ERROR);

/** @typedef {{ input: InstanceType<typeof Demuxer>, stream: import('node-av').Stream }} Video */

/**
 * @param {string} source a file, or with `format: 'lavfi'` a filter graph
 * @param {{ format?: string }} [options]
 * @returns {Video}
 */
export function openVideo(source, options = {}) {
  let input;
  try {
    input = Demuxer.openSync(source, options);
  } catch (error) {
    throw new Error(`${source} is not a video that FFmpeg can open (${error.message}).`, { cause: error });
  }
  const stream = input.video();
  if (!stream) throw new Error(`${source} has no video stream.`);
  return { input, stream };
}

/**
 * @param {Video} video
 * @returns {Generator<import('node-av').Packet>}
 */
export function* packetsOf({ input, stream }) {
  for (const packet of input.packetsSync(stream.index)) if (packet) yield packet;
}

/**
 * FFmpeg's moving test picture, with some grain so that it is not trivial to code.
 * @param {number} frames
 * @param {string} size
 * @returns {Generator<import('node-av').Frame>}
 */
export function* testPictures(frames, size) {
  const video = openVideo(`testsrc2=size=${size}:rate=30,noise=alls=6:allf=t,trim=end_frame=${frames}`, {
    format: 'lavfi',
  });
  const decoder = Decoder.createSync(video.stream);
  for (const packet of packetsOf(video)) {
    yield* decoder.decodeAllSync(packet);
    packet.free();
  }
  decoder.close();
  video.input.closeSync();
}

/**
 * Use its asynchronous calls: after the synchronous ones, node-av 6.1.1 crashes at exit.
 * @param {number} preset SVT-AV1's: 0 is the slowest, 13 the fastest
 * @param {number} [threads] 0 leaves it to the encoder
 * @returns {InstanceType<typeof Encoder>}
 */
export function createAv1Encoder(preset, threads = 0) {
  // Constant quality takes effect only with a bit rate of 0.
  return Encoder.createSync('libsvtav1', {
    bitrate: 0,
    gopSize: 60,
    options: { preset, crf: 32, 'svtav1-params': `lp=${threads}` },
  });
}
