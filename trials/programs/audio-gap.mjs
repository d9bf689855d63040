// Encodes a microphone in real time. Its timestamps skip a second once, as after a mute.
import { AudioData, AudioEncoder } from '@napi-rs/webcodecs';
import { paced } from './parts/pace.mjs';

const format = { sampleRate: 48_000, numberOfChannels: 1 };
const encoder = new AudioEncoder({ output: () => {}, error: console.error });
encoder.configure({ codec: 'opus', bitrate: 32_000, ...format });

for await (const index of paced(150, 20)) {
  const timestamp = 20_000 * index + (index >= 25 ? 1e6 : 0);
  const sound = new AudioData({
    ...format,
    format: 'f32',
    numberOfFrames: 960,
    timestamp,
    data: new Float32Array(960),
  });
  encoder.encode(sound);
  sound.close();
}
await encoder.flush();
encoder.close();
