// A finding goes by its frames' causes, which a busy neighbour would change. So these run alone.
import { describe, expect } from 'vitest';
import { burner, expectedCauses, foundCauses, plantedCauses } from '../support/planted.js';
import { test } from '../support/project.js';
import { RIGHTS } from '../support/rights.js';
import { NODE_VERSIONS, nodeOf } from '../support/tools.js';

async function expectPlantedCauses(project, prefix, options) {
  const { stdout, path } = await project.record([...prefix, ...project.program(plantedCauses(options))], '--stacks');
  const report = await project.cliJson('report', path, '--json', '--limit', '60');
  expect(foundCauses(report)).toEqual(expectedCauses(JSON.parse(stdout)));
  return report;
}

describe('from one run, a planted function, read and timer are on top for exactly their frames', () => {
  test.for(Object.keys(RIGHTS))('%s, and the findings name them', async (rights, { project, skip }) => {
    const { findings, stacks } = await expectPlantedCauses(project, await RIGHTS[rights](project, skip));
    expect([stacks.threads.perf > 0, stacks.isKernelHidden]).toEqual([
      rights !== 'under seccomp',
      rights === 'unprivileged',
    ]);
    const messages = findings.map(({ message }) => message).join('\n');
    expect(messages).toMatch(
      /2 frames lost about \d+ ms in `readFileSync`, called from `reloadLut` \(program\d.mjs:\d+\)/,
    );
    expect(messages).toMatch(/3 frames lost about .* in `planted` \(program\d.mjs:\d+\)/);
    expect(findings).toContainEqual(
      expect.objectContaining({
        code: 'stall',
        function: expect.objectContaining({ name: 'planted' }),
        caller: expect.objectContaining({ name: 'blockLoop' }),
      }),
    );
  });

  test.for(NODE_VERSIONS)('in a worker on Node %i', async (version, { project, skip }) => {
    project.node = nodeOf(skip, version);
    await expectPlantedCauses(project, [], { inWorker: true });
  });
});

test('unprivileged, a frame that is slow from page faults has its function', async ({ project }) => {
  const program = project.program(`${burner('ordinary')} ordinary(3e7);
    function allocate() { return Buffer.allocUnsafeSlow(3e8).fill(1); }
    for (let id = 0; id < 40; id++) domain().frames('f').run(id, () => ordinary(2e6) + (id === 30 && allocate().length));`);
  const { report } = await project.record([...project.unprivileged(), ...program], '--stacks');
  expect(report.findings).toContainEqual(
    expect.objectContaining({ caller: expect.objectContaining({ name: 'allocate' }) }),
  );
});
