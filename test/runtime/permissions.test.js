import { describe, expect } from 'vitest';
import { test } from '../support/project.js';
import { needInstalled } from '../support/tools.js';

const PROGRAM = `domain('m').frames('f').run(0, () => {});
  console.log(capabilities().addon.reason ?? 'loaded');`;

describe.for([22, 24, 26])('on Node %i', (version) => {
  test.for([
    ['--permission --allow-addons --allow-fs-read=FOLDER', /^loaded/],
    ['--permission --allow-fs-read=FOLDER', /Run Node with --allow-addons/],
    ['--no-addons', /Run Node without --no-addons/],
  ])('%s measures, or names the flag', async ([flags, said], { project, skip }) => {
    const node = needInstalled(skip, `node${version}/bin/node`);
    project.copyLibrary();
    const words = flags.split(' ').map((flag) => flag.replace('FOLDER', project.folder));
    const [, ...args] = project.program(PROGRAM, ...words);
    expect((await project.succeed([node, ...args])).stdout).toMatch(said);
  });
});
