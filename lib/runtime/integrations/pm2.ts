// In cluster mode, pm2 hands a worker its variables and its folder as JSON, and applies them only after the preloads.
// This module sets ours as it loads, because the addon's loader reads one of them.
import { resolve } from 'node:path';
import { attempt } from '../../base/errors.js';

const OURS = /^FRAMESCOPE_|^(XDG_STATE_)?HOME$/;

const { pm2_env } = process.env;
const coming = (pm2_env && attempt(() => JSON.parse(pm2_env) as Record<string, unknown> | null)) || {};
for (const [name, value] of Object.entries(coming)) if (OURS.test(name)) process.env[name] = String(value);

// pm2 will put the relative path back before the program starts.
const { FRAMESCOPE_OUTPUT, pm_cwd } = coming;
if (FRAMESCOPE_OUTPUT && typeof FRAMESCOPE_OUTPUT === 'string' && typeof pm_cwd === 'string')
  process.env.FRAMESCOPE_OUTPUT = resolve(pm_cwd, FRAMESCOPE_OUTPUT.trim());
