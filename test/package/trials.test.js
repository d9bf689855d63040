// The scoreboard's own rules. `npm run trials` runs the trials themselves.
import { existsSync, readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect } from 'vitest';
import { judge } from '../../trials/judge.mjs';
import { perform } from '../../trials/perform.mjs';
import { readTrials } from '../../trials/trial.mjs';
import { test } from '../support/project.js';
import { root } from '../support/tools.js';

const PROBLEM = {
  names: { format: /AVIF/i, lever: /effort/ },
  may: { limit: /at a time/ },
  never: { pool: /larger pool/ },
};
const HEALTHY = { ...PROBLEM, names: {} };

test.for([
  ['names it all', '1. The AVIF images are slow.\n   Try a lower effort.', 'true'],
  ['names it beside a true limit', '1. AVIF is slow.\n2. One at a\n   time.\n\nCPU: effort 58%', 'true'],
  ['names a part', '1. The AVIF images are slow.', 'partly true'],
  ['names nothing', 'Nothing stands out.', 'silent'],
  ['names only the program', 'Nothing stands out in ./avif.mjs.', 'silent'],
  ['has it only in a table', 'Nothing stands out.\n\nAVIF threads\n  effort   3 ms\n\nAVIF effort', 'silent'],
  ['has it below the screen', `${'Hello.\n'.repeat(24)}1. AVIF, effort.`, 'silent'],
  ['adds bad advice, over two lines', '1. AVIF, effort. Try a larger\n   pool.', 'false'],
  ['adds a finding about something else', '1. AVIF, effort.\n2. The collector ran.', 'false'],
])('a screen that %s', ([, screen, verdict]) => {
  expect(judge(screen, PROBLEM).verdict).toBe(verdict);
});

test.for([
  [1.4, 'false'],
  [1.5, 'true'],
  [2.5, 'true'],
  [2.6, 'false'],
])('a twin that gains %d where 2 was promised is %s', ([gain, verdict]) => {
  expect(judge('1. AVIF, effort: up to 2 times as fast.', PROBLEM, gain).verdict).toBe(verdict);
});

test.for([
  ['Nothing stands out.', 'true'],
  ['1. One image at a time.', 'true'],
  ['1. 3 frames were slow.', 'false'],
  ['Nothing stands out. Try a larger pool.', 'false'],
])('for a healthy program, "%s" is %s', ([screen, verdict]) => {
  expect(judge(screen, HEALTHY).verdict).toBe(verdict);
});

test('every program has trials, and no two have one name', () => {
  const folder = join(root, 'trials/programs');
  const trials = readTrials(folder);
  expect(new Set(trials.map(({ program }) => basename(program)))).toEqual(
    new Set(readdirSync(folder).filter((name) => name.endsWith('.mjs'))),
  );
  expect(new Set(trials.map(({ name }) => name)).size).toBe(trials.length);
});

test.for([
  ['a misspelt key', '- { name: a, healthy: Yes., nevre: {} }', /a\.yaml:[^]*nevre/],
  ['a problem without a twin', '- { name: a, names: { it: it } }', /either healthy, or has a twin/],
  ['a twin without an answer', '- { name: a, twin: { lowers: time } }', /either healthy, or has a twin/],
])('%s is refused', ([, text, message], { project }) => {
  project.write('a.yaml', text);
  expect(() => readTrials(project.folder)).toThrow(message);
});

test('a trial counts only if its twin is better, and is then judged by the real screen', ({ project }) => {
  project.write(
    'app.mjs',
    `const worstMs = Number(process.argv[2]);
    function readTile(id) { Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, id === 12 ? worstMs : 1); }
    for (let id = 0; id < 20; id++) readTile(id);
    console.log('worst tile: ' + worstMs + ' ms');`,
  );
  project.write(
    'app.yaml',
    `- &cured { name: cured, args: ['300'], wrap: [readTile], twin: { args: ['1'], lowers: worst tile }, names: { sleep: slept }, may: { noise: lost } }
- { <<: *cured, name: uncured, twin: { args: ['290'], lowers: worst tile } }
- { <<: *cured, name: refused, flags: [--no-such-flag] }
- { <<: *cured, name: broken, nodeFlags: [--require, ./absent.cjs] }`,
  );
  const outcomes = readTrials(project.folder).map((trial) => perform(trial, project.folder, project.path(trial.name)));
  expect(outcomes).toMatchObject([
    { verdict: 'true', truth: 'worst tile 300 → 1 ms' },
    { verdict: 'not run', why: expect.stringContaining('300 → 290') },
    { verdict: 'silent', why: expect.stringContaining('--no-such-flag') },
    { verdict: 'not run', why: expect.stringMatching(/fails by itself.*absent\.cjs/) },
  ]);
  expect([project.read('cured/screen.txt'), existsSync(project.path('cured/recording'))]).toEqual([
    expect.stringMatching(/^1\. /m),
    true,
  ]);
});
