// Transcodes a clip to 480p, with its sound.
import { Decoder, Demuxer, Encoder, FilterAPI, Muxer, pipeline } from 'node-av/api';
import './parts/av.mjs';

const [file, preset] = process.argv.slice(2);
const input = await Demuxer.open(file);
const output = await Muxer.open('transcoded.mp4');

const videoDecoder = await Decoder.create(input.video());
const scale = FilterAPI.create('scale=854:480');
const videoEncoder = await Encoder.create('libx264', { decoder: videoDecoder, filter: scale, options: { preset } });
const audioDecoder = await Decoder.create(input.audio());
const audioEncoder = await Encoder.create('aac', { decoder: audioDecoder });

const stages = { video: [videoDecoder, scale, videoEncoder], audio: [audioDecoder, audioEncoder] };
await pipeline(input, stages, output).completion;
await output.close();
await input.close();
