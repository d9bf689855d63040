// Encodes a small camera in real time, with a key frame every second.
import { VideoEncoder, VideoFrame } from '@napi-rs/webcodecs';
import { paced } from './parts/pace.mjs';

const [width, height, framerate] = [320, 180, 25];
const encoder = new VideoEncoder({ output: () => {}, error: console.error });
encoder.configure({ codec: 'vp8', width, height, framerate, bitrate: 300_000, latencyMode: 'realtime' });

for await (const index of paced(3 * framerate, 1000 / framerate)) {
  const pixels = new Uint8Array(width * height * 1.5).map((_, at) => (at % width) + 2 * index);
  const timestamp = (1e6 * index) / framerate;
  const picture = new VideoFrame(pixels, { format: 'I420', codedWidth: width, codedHeight: height, timestamp });
  encoder.encode(picture, { keyFrame: index % framerate === 0 });
  picture.close();
}
await encoder.flush();
encoder.close();
