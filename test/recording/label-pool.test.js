import { expect, test } from 'vitest';
import { LabelPool } from '../../lib/recording/label-pool.ts';

const labelsOf = (pool, text) => pool.at(Buffer.from(`<${text}>`), 1, 1 + Buffer.byteLength(text));

test('calls with the same texts share their labels', () => {
  const pool = new LabelPool(['method', 'path']);
  expect(labelsOf(pool, 'GET\0/a')).toBe(labelsOf(pool, 'GET\0/a'));
});

test('every call gets its own texts, however many there are', () => {
  const pool = new LabelPool(['file', '__proto__', 'last']);
  const wrong = Array.from(
    { length: 200_000 },
    (_, id) => `${id % 3 ? 'e' : 'é'}${id % (id < 100_000 ? 9000 : 90_000)}`,
  ).filter((text) => labelsOf(pool, text).file !== text);
  expect(wrong).toEqual([]);
  expect(Object.entries(labelsOf(pool, '\0a\0b\0unnamed'))).toEqual([
    ['__proto__', 'a'],
    ['last', 'b'],
  ]);
});
