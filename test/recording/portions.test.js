// What reaches from one portion of a long recording into the next.
import { describe, expect } from 'vitest';
import { CaptureWriter, scopeEntry, seriesEntry, threadEntry } from '../../bench/capture-writer.mjs';
import { uniformFrom } from '../../bench/synthetic.mjs';
import { makeReport } from '../../lib/analysis/results/report.ts';
import { openCaptures } from '../../lib/recording/open-captures.ts';
import { evenShares } from '../../lib/recording/overlap.ts';
import { readWhole } from '../../lib/recording/whole-tables.ts';
import { test } from '../support/project.js';

const SHARED = { threads: 'process', origins: true, events: [{ name: 'task-clock', source: 'perf' }] };
const END_NS = 4e8;

/** Writes the records in the order of their ends, as a capture does. */
function write(path, version, scopes, recordsBySeries) {
  const writer = new CaptureWriter(path, version);
  writer.describe(threadEntry(0, 'main'), ...scopes, ...recordsBySeries.keys());
  const rounds = Array.from({ length: 401 }, () => new Map([...recordsBySeries.keys()].map((series) => [series, []])));
  for (const [series, records] of recordsBySeries) {
    for (const record of records.toSorted((a, b) => a.start + a.elapsed - b.start - b.elapsed))
      rounds[Math.floor((record.start + record.elapsed) / 1e6)].get(series).push(record);
  }
  rounds.forEach((parcels, round) => writer.batch((round + 1) * 1e6, [...parcels]));
  writer.close(END_NS);
  return openCaptures([path]);
}

// The process counts three for every nanosecond.
const span = (call, start, elapsed) => ({
  call,
  key: call,
  start,
  elapsed,
  counts: [3 * elapsed],
  origins: [3 * start],
});

describe.for([1, 2])('in format version %i', (version) => {
  test('overlapping spans share their counts as if all were read at once, however long they last', ({ project }) => {
    const random = uniformFrom(version);
    const spans = Array.from({ length: 399_000 }, (_, call) => {
      const length = call % 5000 === 17 ? (END_NS - 1000 * call) * random() : 1 + 1500 * random();
      return span(call, 1000 * call, Math.floor(length));
    });
    const series = [seriesEntry(0, 1, 'async', SHARED)];
    const recording = write(
      project.path('a.fscope'),
      version,
      [scopeEntry(1, 'frames', 'f')],
      new Map([[series[0], spans]]),
    );
    expect([...recording.read(recording.scopes)].length).toBeGreaterThan(2);

    const expected = evenShares(
      ...['origins', 'counts'].map((part) => Float64Array.from(spans, (each) => each[part][0])),
    );
    let worst = 0;
    for (const { calls } of recording.read(recording.scopes)) {
      for (const { frame, columns } of calls.values())
        frame.forEach(
          (id, row) => (worst = Math.max(worst, Math.abs(columns.get('task-clock').values[row] - expected[id]))),
        );
    }
    expect(worst).toBeLessThan(1e-3);
    const [scope] = makeReport(recording).scopes;
    const coveredNs = scope.metrics['task-clock'].total / 3;
    expect(scope.notes.elapsed).toContain(`${(scope.metrics.elapsed.total / coveredNs).toFixed(1)} at once`);
  });

  test("a span around half of the run marks just the other scope's calls inside it", ({ project }) => {
    const frames = Array.from({ length: 399_000 }, (_, call) => span(call, 1000 * call, 500));
    const recording = write(
      project.path('a.fscope'),
      version,
      [scopeEntry(1, 'frames', 'f'), scopeEntry(2, 'frames', 'job')],
      new Map([
        [seriesEntry(0, 1, 'async', SHARED), frames],
        [seriesEntry(1, 2, 'async', SHARED), [span(0, 1e8 - 1, 2e8)]],
      ]),
    );
    const [frame, job] = makeReport(recording).scopes;
    expect([frame.estimates['task-clock'].calls, frame.metrics['task-clock'].total]).toEqual([200_000, 1500 * 399_000]);
    expect([job.estimates['task-clock'].calls, job.metrics['task-clock'].total, frame.notes]).toEqual([1, 6e8, {}]);
    // Reading one scope alone must still take the other into account.
    const [[alone]] = readWhole(recording, recording.scopes.slice(0, 1)).values();
    expect(alone.columns.get('task-clock').estimates.filter(Boolean)).toHaveLength(200_000);
  });

  test('a pause counts once, however many calls were open', ({ project }) => {
    const spans = Array.from({ length: 100 }, (_, call) => ({ call, key: call, start: 100 + call, elapsed: 5000 }));
    const pauses = [300, 2000].map((startNs, call) => ({
      call,
      key: 0,
      start: 39e7,
      elapsed: 0,
      fields: [startNs - 39e7, 50],
    }));
    const recording = write(
      project.path('a.fscope'),
      version,
      [scopeEntry(1, 'frames', 'f'), scopeEntry(2, 'pauses', 'gc')],
      new Map([
        [seriesEntry(0, 1, 'async'), spans],
        [seriesEntry(1, 2, 'timed'), pauses],
      ]),
    );
    expect(makeReport(recording).scopes[0].gc).toEqual({ calls: 100, pausedNs: 100, unobserved: 0 });
  });

  test("a stage's pieces are joined, and a call is hit by a pause that Node told of much later", ({ project }) => {
    const pieces = Array.from({ length: 400_000 }, (_, call) => ({
      call,
      key: call < 300_000 ? 0 : 1,
      start: 1000 * call,
      elapsed: 1000,
    }));
    const recording = write(
      project.path('a.fscope'),
      version,
      [scopeEntry(1, 'stage', 's'), scopeEntry(2, 'frames', 'f'), scopeEntry(3, 'pauses', 'gc')],
      new Map([
        [seriesEntry(0, 1, 'stage'), pieces],
        [seriesEntry(1, 2, 'sync'), [{ call: 0, key: 0, start: 100, elapsed: 900 }]],
        [seriesEntry(2, 3, 'timed'), [{ call: 0, key: 0, start: 39e7, elapsed: 0, fields: [300 - 39e7, 50] }]],
      ]),
    );
    const intervals = [...recording.read(recording.stages)].flatMap((portion) => [...portion.intervals.values()]);
    expect(intervals.flatMap(({ elapsed }) => [...elapsed])).toEqual([3e8, 1e8]);
    expect(makeReport(recording)).toMatchObject({
      stages: [{ busy: 0.75, starved: 0.25, seenNs: END_NS }],
      scopes: [{ gc: { calls: 1, pausedNs: 50, unobserved: 0 } }],
    });
    expect(
      makeReport(openCaptures([project.path('a.fscope')], { sinceNs: 2.5e8 + 500, untilNs: 3.5e8 - 500 })).stages,
    ).toMatchObject([{ busy: 0.5, activeNs: 1e8 - 1000 }]);
  });
});
