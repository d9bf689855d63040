import { domain, openCounters, startCapture } from 'framescope';
import { calls, report } from 'framescope/analysis';

const decode = domain('media').frames('decode', { fields: ['bytes'] });
decode.set('bytes', 1);
// @ts-expect-error only declared fields compile
decode.set('size', 1);

const labelled = domain('media').range('read', { labels: ['file'] });
labelled.label('file', 'a.png');
// @ts-expect-error only declared labels compile
labelled.start().label('path', 'a.png');
domain('media').device('gpu', { ticksPerSecond: 1 }).record(labelled, 0, 1);

export const result: number = decode.run(1n, () => 1);
// @ts-expect-error a promise needs runAsync
decode.run(async () => 1);
// @ts-expect-error a promise needs wrapAsync
decode.wrap(async () => 1);

const identity = decode.wrap(<T>(value: T): T => value);
export const text: string = identity('kept');
const later = decode.wrapAsync(
  async (packet: { pts: number }) => packet.pts,
  (packet) => packet.pts,
);
export const promised: Promise<number> = later({ pts: 1 });
// @ts-expect-error the arguments keep their types
later('packet');

export function withDisposal(): number | null {
  using capture = startCapture();
  using span = decode.start(1);
  span.set('bytes', 2);
  return openCounters(['cycles']).measure(() => capture).counts.cycles;
}

export const p99: number | undefined = (await report('rec', { last: '30s' })).scopes[0].metrics.elapsed?.p99;
for await (const call of calls('rec')) call.elapsed satisfies number | null;
// @ts-expect-error only compare() skips calls
await report('rec', { skip: 1 });
