// Writes the sample of a format version, with every kind of entry. Keep each version's file for ever.
//   node --expose-gc write-sample.mjs NAME
import { execFileSync } from 'node:child_process';
import { setTimeout as delay } from 'node:timers/promises';
import { domain, nameThread, startCapture, stopCapture } from 'framescope';

startCapture({ outputPath: '.', fileName: process.argv[2], events: ['task-clock', 'page-faults', 'context-switches:u'], stacks: true });
nameThread('sample', { index: 0 });
const media = domain('media');
const [decode, parse] = [media.frames('decode', { fields: ['bytes'], budgetMs: 50 }), media.range('parse')];
const [stage, gpu] = [media.stage('decode'), media.device('gpu', { ticksPerSecond: 1e9 })];
media.journey('way', { steps: ['decode', 'parse'] });
const depth = media.gauge('depth', { units: 'frames', parent: media.gauge('all') });

for (const [index, id] of [0, 7, -3, 0.5, 2n ** 64n - 1n, -(2n ** 62n) - 1n, undefined].entries()) {
  decode.run(id, () => {
    decode.set('bytes', 100 * index);
    parse.run(() => depth.set(index));
  });
  gpu.sync(process.hrtime.bigint());
  gpu.record(parse, process.hrtime.bigint() - 5000n, process.hrtime.bigint(), index);
  await stage.wait(delay(5), index % 2 ? 'output' : 'input');
}
await Promise.all([20, 21].map((id) => decode.runAsync(id, () => delay(2))));
decode.run(9, () => execFileSync('sleep', ['0.06']));
depth.set(NaN);
parse.mark(9);
parse.end();
parse.begin();
for await (const program of stage.input([delay(150, 'true')])) execFileSync(program);
globalThis.gc?.();
await delay(300);
decode.begin(30);
stopCapture();
