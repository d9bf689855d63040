// The recording of a server with several streams at 60 frames a second, laid out as a real capture of it is.
import { CaptureWriter, scopeEntry, seriesEntry, threadEntry } from './capture-writer.mjs';
import { normal, uniformFrom } from './synthetic.mjs';

const ROUND_NS = 1e8;
const FRAMES_A_ROUND = 6;
const EVENTS = [
  ...['task-clock', 'page-faults', 'context-switches'].map((name) => ({ name, source: 'perf' })),
  ...['instructions', 'cycles'].map((name) => ({ name, source: 'none', reason: 'there is no PMU' })),
];

/**
 * @param {string} path
 * @param {{ frames: number, version?: 1 | 2, streams?: number, seed?: number, slowdown?: number }} options
 * @returns {string} the path
 */
export function writeServer(path, { frames, version = 2, streams = 8, seed = 1, slowdown = 1 }) {
  const [writer, random] = [new CaptureWriter(path, version), uniformFrom(seed)];
  const calls = Array.from({ length: streams }, (_, index) =>
    seriesEntry(index, index + 1, 'sync', { events: EVENTS }),
  );
  const gauges = [streams, streams + 1].map((index) => seriesEntry(index, index + 1, 'mark'));
  writer.describe(
    threadEntry(0, 'server'),
    ...calls.map(({ scope }) => scopeEntry(scope, 'frames', `stream${scope}`, ['bytes'])),
    ...gauges.map(({ scope }, index) => scopeEntry(scope, 'gauge', ['resident', 'virtual'][index])),
    ...calls,
    ...gauges,
  );
  const rounds = Math.round(frames / streams / FRAMES_A_ROUND);
  for (let round = 0; round < rounds; round++) {
    const nowNs = (round + 1) * ROUND_NS;
    const framesOf = (stream) =>
      Array.from({ length: FRAMES_A_ROUND }, (_, step) => {
        const [id, size] = [round * FRAMES_A_ROUND + step, Math.exp(0.4 * normal(random))];
        const elapsed = Math.round(8e5 * size * slowdown * (1 + 0.2 * random()));
        return {
          call: id,
          key: id,
          start: Math.round(((id + stream / streams) * ROUND_NS) / FRAMES_A_ROUND + 1e5 * random()),
          elapsed,
          counts: [Math.round(elapsed * (1 - 0.1 * random())), Math.floor(9 * random() ** 8), Number(random() < 0.02)],
          fields: [Math.round(4000 * size)],
        };
      });
    writer.batch(nowNs, [
      ...calls.map((series, stream) => [series, framesOf(stream)]),
      ...gauges.map((series) => [series, [{ call: 0, key: 90.5 + (round % 50), start: nowNs, elapsed: 0 }]]),
    ]);
    // Each version writes what the coverage of the counters has come to, and how much CPU time the thread has used.
    if (version === 1) {
      const none = { dropped: 0, thinned: 0, unfinished: 0, misuses: Array(11).fill(0), sampledOtherNs: round };
      writer.describe(
        ...calls.map(({ id }) => ({ type: 'tally', series: id, ...none, sampledOwnNs: 1e6 * (round + 1) })),
      );
      if (round % 10 === 9) writer.describe({ ...threadEntry(0, 'server'), cpuNs: 4e7 * (round + 1) });
    } else if (round % 10 === 9) {
      writer.varintBlock(6, [nowNs, ...calls.flatMap(({ id }) => [id, 3, 1e7, id, 4, 10])]);
      writer.varintBlock(7, [nowNs, 10 * ROUND_NS, 0, 4e8]);
    }
  }
  writer.close(rounds * ROUND_NS);
  return path;
}
