// Writes the samples of a rolling capture that dies in a frame, and of a stretch that it saved. Run it twice in an empty
// folder: the second time moves the first one's black box into its recording.
import { setTimeout as delay } from 'node:timers/promises';
import { domain, nameThread, saveRecent, startCapture } from 'framescope';

startCapture({ outputPath: '.', fileName: 'v2-rolling', keepSeconds: 0.3, events: ['task-clock'] });
nameThread('sample');
const [decode, upload] = [domain('media').frames('decode', { fields: ['bytes'] }), domain('media').frames('upload')];
upload.start(2n ** 64n - 1n);
for (let id = 0; id < 50; id++) {
  decode.run(id, () => decode.set('bytes', 100 * id));
  await delay(20);
  if (id === 45) await saveRecent({ outputPath: '.', fileName: 'v2-saved' });
}
decode.run(50, () => process.kill(process.pid, 'SIGKILL'));
