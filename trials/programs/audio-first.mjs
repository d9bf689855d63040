// Encodes sound and pictures in turn, and begins with the sound.
import { Encoder } from 'node-av';
import { AV_CHANNEL_LAYOUT_STEREO, AV_SAMPLE_FMT_FLTP } from 'node-av/constants';
import { blankFrame, blankPicture, encodeAt } from './parts/av.mjs';

const [RATE, SAMPLES] = [48_000, 1024];
const audio = Encoder.createSync('aac');
const video = Encoder.createSync('mpeg4', { threadCount: 2 });
const sound = blankFrame({
  format: AV_SAMPLE_FMT_FLTP,
  sampleRate: RATE,
  nbSamples: SAMPLES,
  channelLayout: AV_CHANNEL_LAYOUT_STEREO,
});
const picture = blankPicture(1920, 1080);

for (let index = 0; index < 100; index++) {
  encodeAt(audio, sound, SAMPLES * 2 * index, RATE);
  encodeAt(audio, sound, SAMPLES * (2 * index + 1), RATE);
  encodeAt(video, picture, index, 25);
}
