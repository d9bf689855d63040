import { expect, test } from 'vitest';
import { LoadHistory } from '../../lib/recording/load-history.ts';

test('a figure is the mean of the looks that have it, by their time inside the stretch', () => {
  const history = new LoadHistory();
  history.add({ fromNs: 0, untilNs: 10, load: { cpus: 2, idle: 1 } });
  history.add({ fromNs: 10, untilNs: 40, load: { cpus: 4 } });
  expect([history.during(5, 25), history.during(40, 50)]).toEqual([{ cpus: 3.5, idle: 1 }, {}]);
});

test('a day of looks takes bounded room, and keeps its mean and its halves', () => {
  const [history, looks] = [new LoadHistory(), 300_000];
  for (let look = 0; look < looks; look++)
    history.add({ fromNs: look, untilNs: look + 1, load: { idle: look < looks / 2 ? 1 : 3 } });
  expect(history.looks.length).toBeLessThan(4096);
  expect(history.during(0, looks).idle).toBeCloseTo(2, 6);
  expect(history.during(0, looks / 2).idle).toBeCloseTo(1, 2);
});
