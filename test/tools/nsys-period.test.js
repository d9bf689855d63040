import { expect, onTestFinished, vi } from 'vitest';
import { nsysSampler } from '../../lib/tools/focus/nsys-sampler.ts';
import { test } from '../support/project.js';

vi.mock('../../lib/runtime/capabilities.ts', () => ({ capabilities: () => ({ nvtx: {} }) }));
vi.mock('../../lib/tools/profilers/trials.ts', () => ({ whyNsysCannotSample: () => undefined }));

test("the sampling period stays in the range of nsys's help, here a stand-in's at 3.8 GHz", ({ project }) => {
  const help = '--sampling-period=\n\n\t   Possible values are integers between 30400000 and 237500.';
  project.write('bin/nsys', `#!/bin/sh\necho '${help}'`, 0o755);
  vi.stubEnv('PATH', `${project.path('bin')}:${process.env.PATH}`);
  onTestFinished(() => vi.unstubAllEnvs());
  expect([8000, 1000].map((frequency) => nsysSampler({ frequency, extra: [] }).frequency)).toEqual([4211, 1000]);
});
