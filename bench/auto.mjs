// What the preload costs a server's request, beside OpenTelemetry's instrumentation.
import { join } from 'node:path';
import { root } from '../scripts/run.mjs';
import { scratchFolder } from './measure.mjs';
import { compareServers } from './serving.mjs';

const path = join(root, 'dist/auto.cjs');
const auto = { preload: { real: path, named: path }, wraps: [] };
const request = { directory: scratchFolder(), session: 'bench', run: 0, pass: 0, inPasses: false, auto };
await compareServers({
  execArgv: ['--require', path],
  env: { ...process.env, FRAMESCOPE_RECORD: JSON.stringify(request) },
});
