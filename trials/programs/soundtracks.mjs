// Has ffmpeg export the sound of each clip as MP3.
import ffmpeg from 'fluent-ffmpeg';

const clips = Array.from({ length: 8 }, (_, index) => ({ input: 'burst.mp4', output: `sound-${index}.mp3` }));

/** @type {(clip: { input: string, output: string }) => Promise<void>} */
function exportSound({ input, output }) {
  return new Promise((resolve, reject) => {
    ffmpeg(input).noVideo().audioCodec('libmp3lame').on('end', resolve).on('error', reject).save(output);
  });
}

async function exportAll() {
  while (clips.length > 0) await exportSound(clips.pop());
}

await (process.argv[2] === 'fixed' ? Promise.all([exportAll(), exportAll()]) : exportAll());
