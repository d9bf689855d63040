import { expect, test } from 'vitest';
import { callSitesIn } from '../../lib/symbols/call-sites.ts';

test.for([
  ['for (const file of files) await work(file);', true],
  ['function main() { while (next()) use(work()); }', true],
  ['await Promise.all(files.map(work));', true],
  ['stream.on("data", (chunk) => { work(chunk); });', true],
  ['setInterval(work, 20);', true],
  ['function work() { setTimeout(work, 20); }', true],
  ['new Transform({ transform(chunk, _, done) { done(null, work(chunk)); } });', true],
  ['work();', false],
  ['setTimeout(work, 20);', false],
  ['for (const line of work()) print(line);', false],
  ['function work() { for (;;) inner(); } work();', false],
  ['for (const name of names) handlers[name] = function later() { work(); };', false],
  ['// for (;;) work();', false],
])('%s calls it again and again: %s', ([source, isRepeated]) => {
  expect(callSitesIn(source, 'app.mjs').repeated.has('work')).toBe(isRepeated);
});

test('only functions at the top level can be wrapped', () => {
  const source =
    'export function a(x: number) { function inner() {} } const b = async () => {}; class C { method() {} } const d = 1;';
  expect([...callSitesIn(source, 'app.ts').declared]).toEqual(['a', 'b']);
});
