// Builds the small programs in test/tools into out/tools.
import { execFileSync } from 'node:child_process';
import { mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { builtTool, nvtxInclude, root } from './tools.js';

function compile(source, product, flags) {
  const [from, to] = [join(root, 'test/tools', source), builtTool(product)];
  if (statSync(to, { throwIfNoEntry: false })?.mtimeMs > statSync(from).mtimeMs) return;
  execFileSync(process.env.CXX ?? 'c++', ['-std=c++20', '-O1', from, '-o', to, ...flags], { stdio: 'inherit' });
}

export default function setup() {
  if (process.platform !== 'linux') return;
  mkdirSync(builtTool(''), { recursive: true });
  compile('refuse_perf.cc', 'refuse-perf', []);
  compile('kill_at.cc', 'kill-at', []);
  if (nvtxInclude()) compile('nvtx_log.cc', 'nvtx-log.so', ['-shared', '-fPIC', '-idirafter', nvtxInclude()]);
}
