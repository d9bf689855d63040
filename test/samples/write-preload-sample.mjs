// Writes the sample with the entries that only the preload makes. Run it in a folder that has node-av and a clip.
//   framescope record -o rec --wrap './write-preload-sample.mjs#unused' -- node write-preload-sample.mjs clip.mp4
import { spawn } from 'node:child_process';
import { Decoder, Demuxer } from 'node-av';

const input = Demuxer.openSync(process.argv[2]);
const decoder = Decoder.createSync(input.video(), { threadCount: 1 });
for (const frame of decoder.framesSync(input.packetsSync(input.video().index))) frame?.free();
spawn('sh', ['-c', 'sleep 0.1', 'rtsp://user:secret@camera/live']);
