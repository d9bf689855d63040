// docs/api.txt lists what programs may rely on today. released-api.txt lists what they could rely on at the last
// release. No test writes that one, so updating the snapshot cannot accept a removal.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { listApi, withdrawn } from '../support/api.js';
import { root } from '../support/tools.js';

const ENTRIES = {
  framescope: 'dist/types/index.d.ts',
  'framescope/analysis': 'dist/types/analysis.d.ts',
  'framescope/otel': 'dist/types/otel.d.ts',
};
const JSON_TYPES = {
  report: ['lib/analysis/results/report-shape.ts', 'Report'],
  compare: ['lib/analysis/compare/compare.ts', 'Comparison'],
  top: ['lib/analysis/results/top.ts', 'Top'],
  focus: ['lib/analysis/stacks/focus-result.ts', 'FocusResult'],
  doctor: ['lib/tools/doctor/doctor.ts', 'Diagnosis'],
  'events.events[]': ['lib/tools/doctor/catalogue.ts', 'CatalogueEntry'],
  'result.json': ['lib/tools/profilers/artifact.ts', 'ProfileResult'],
};

const current = listApi(root, ENTRIES, JSON_TYPES);

test('the public API is as recorded', async () => {
  await expect(current).toMatchFileSnapshot('../../docs/api.txt');
});

test('the build offers everything that has been released', () => {
  expect(withdrawn(readFileSync(new URL('released-api.txt', import.meta.url), 'utf8'), current)).toEqual([]);
});

test.for([
  ['f(a: number): void', 'f(a: number, b?: string | undefined): void', true],
  ['f(): void', 'f(b?: string): void', true],
  ["Code: 'a' | 'b'", "Code: 'a' | 'c' | 'b'", true],
  ['f(a: number): void', 'f(a: number, b: string): void', false],
  ['f(a: number): void', 'g(a: number): void', false],
  ['f(a: number): number', 'f(a: number): string', false],
  ["Code: 'a' | 'b'", "Code: 'a'", false],
  ["x.kind: 'a'", "x.kind: 'a' | null", false],
  ['x.calls: number', 'x.calls: number | null', false],
  ['report --json', 'compare --json', false],
])('%s, then %s: kept is %s', ([released, later, isKept]) => {
  expect(withdrawn(`## s\n${released}`, `## s\n${later}`)).toEqual(isKept ? [] : [released]);
});
