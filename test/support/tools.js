import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { root } from '../../scripts/run.mjs';

export { root };

export const builtTool = (name) => join(root, 'out/tools', name);

export const nvtxInclude = () =>
  execFileSync(process.execPath, [join(root, 'scripts/find-nvtx.mjs')], { encoding: 'utf8' });

export const onPath = (name) =>
  process.env.PATH.split(delimiter)
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));

export const paranoidLevel = () => Number(readFileSync('/proc/sys/kernel/perf_event_paranoid', 'utf8'));

/** Returns `found`. Without it the test skips, or fails where the tools should all be there. */
export function need(skip, found, what, detail = 'run `source .ci/tools.sh`') {
  if (found) return found;
  if (process.env.FRAMESCOPE_REQUIRE_TOOLS) throw new Error(`This test needs ${what}: ${detail}`);
  return skip(`needs ${what}: ${detail}`);
}

/** Hardware cannot be installed, so this is the one skip that CI allows. */
export async function needPmu(project, skip) {
  if (!(await project.evaluate('print(capabilities().hardwareCounters.available);'))) skip('this machine has no PMU');
}

/** Returns the words that run a command in new namespaces, once it has seen them work. */
export async function needNamespaces(project, skip, words) {
  const { status, stderr } = await project.run([...words, 'true']);
  return need(skip, status === 0 && words, 'namespaces of its own', stderr);
}

export const needProgram = (skip, name) => need(skip, onPath(name), name);

/** Something that .ci/tools.sh installs, and that is not on PATH. */
export function needInstalled(skip, path) {
  const full = join(process.env.FRAMESCOPE_TOOLS ?? '/nonexistent', path);
  return need(skip, existsSync(full) && full, `${path} in FRAMESCOPE_TOOLS`);
}

export const NODE_VERSIONS = [20, 22, 24, 26];

export const nodeOf = (skip, version) =>
  process.versions.node.startsWith(`${version}.`) ? process.execPath : needInstalled(skip, `node${version}/bin/node`);
