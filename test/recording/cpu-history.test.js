import { expect, test } from 'vitest';
import { CpuHistory } from '../../lib/recording/cpu-history.ts';

function historyOf(...usedByLook) {
  const history = new CpuHistory();
  usedByLook.forEach((used, look) => history.add(100 * look, 100 * (look + 1), used));
  return history;
}

test('a burst is put inside the long call that explains it', () => {
  expect(historyOf(0, 0, 0, 40, 80, 0, 0, 0).usedDuring(360, 480)).toBe(120);
});

test('a short call gets no more than its share of a look', () => {
  expect(historyOf(25, 25).usedDuring(110, 118)).toBe(2);
  expect(historyOf(0, 0, 0, 5, 0, 0).usedDuring(310, 318)).toBeCloseTo(0.4);
});

test('a thread that is always busy ran at its own pace', () => {
  expect(historyOf(50, 50, 50, 50, 50, 50).usedDuring(130, 330)).toBe(100);
});
