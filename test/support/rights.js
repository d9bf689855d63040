// The ways in which a program may meet perf_event_open. Each gives the words that run a command that way.
import { builtTool, need } from './tools.js';

export const needFullRights = async (project, skip) =>
  need(skip, await project.evaluate('print(capabilities().kernelCounts.available);'), "perf's full rights");

export const RIGHTS = {
  'with full rights': async (project, skip) => (await needFullRights(project, skip), []),
  unprivileged: (project) => project.unprivileged(),
  'under seccomp': () => [builtTool('refuse-perf'), '1'],
};
