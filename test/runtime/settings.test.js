// The variables that tell the preload what to record.
import { expect } from 'vitest';
import { test } from '../support/project.js';

const budgetsOf = ({ scopes, journeys }) =>
  Object.fromEntries([...scopes, ...journeys].map(({ name, late }) => [name, late?.budgetNs]));

test("FRAMESCOPE_BUDGET holds for the program's scopes, and its declarations mean what they did", async ({
  project,
}) => {
  const program = project.program(
    `const d = domain('m');
    const scopes = [d.frames('plain'), d.frames('own', { budgetMs: 5 }), d.frames('named'), d.range('range'), d.range('step')];
    d.journey('trip', { steps: ['plain', 'own'] });
    for (const scope of scopes) scope.run(isMainThread ? 0 : 1, () => {});
    const again = () => [5, 100].map((budgetMs) => failureOf(() => d.frames('own', { budgetMs }))?.code ?? 'alike');
    if (isMainThread) await inWorkers(1);
    if (String(again()) !== 'alike,declaration-conflict') throw new Error(again());`,
    '--import=framescope/auto',
  );
  const env = { FRAMESCOPE_KEEP: '1m', FRAMESCOPE_OUTPUT: '.', FRAMESCOPE_BUDGET: '100,named=20,m:step=30' };
  await project.succeed(program, env);
  expect(budgetsOf(await project.report('.'))).toEqual({
    'm:plain': 100e6,
    'm:own': 100e6,
    'm:named': 20e6,
    'm:range': undefined,
    'm:step': 30e6,
    'm:trip': 100e6,
  });
});

test('the part with a call that missed FRAMESCOPE_BUDGET outlasts the others', async ({ project }) => {
  const program = project.program(
    `const scope = domain('m').frames('f');
    const parts = () => fs.readdirSync('.').flatMap((name) => /(\\d{6})\\.fscope$/.exec(name)?.[1] ?? []).map(Number);
    scope.run(0, () => sleep(30));
    // Until three parts have been deleted.
    while (Math.max(...parts()) - parts().length < 3) (domain('m').range('r').run(() => {}), await delay(20));`,
    '--import=framescope/auto',
  );
  await project.succeed(program, { FRAMESCOPE_KEEP: '1s', FRAMESCOPE_OUTPUT: '.', FRAMESCOPE_BUDGET: '10' });
  expect((await project.report('.')).scopes.find(({ name }) => name === 'm:f')?.late.calls).toBe(1);
});

test("it records a worker of pm2's cluster mode, whose variables come as JSON", async ({ project }) => {
  project.write('app/rec/.keep', '');
  const coming = {
    pm_cwd: project.path('app'),
    FRAMESCOPE_KEEP: '1m',
    FRAMESCOPE_OUTPUT: 'rec',
    FRAMESCOPE_BUDGET: 50,
  };
  const program = project.program(
    `Object.assign(process.env, JSON.parse(process.env.pm2_env));
    process.chdir(process.env.pm_cwd);
    domain('m').frames('f').run(0, () => {});`,
    '--require=framescope/auto',
  );
  await project.succeed(program, { pm2_env: JSON.stringify(coming) });
  expect(budgetsOf(await project.report('app/rec'))).toEqual({ 'm:f': 50e6 });
});
