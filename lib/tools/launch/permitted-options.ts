// The `node` on a command's PATH runs this when a program may be under the permission model. It prints its NODE_OPTIONS.
import { underPermissions } from '../../protocol/node-options.js';
import { warn } from './warn.js';

const [real, named, options, ...args] = process.argv.slice(2);
const permitted = underPermissions({ command: ['node', ...args], options, cwd: process.cwd() }, { real, named });
if (permitted?.refusal) warn('not-recorded', permitted.refusal);
process.stdout.write(permitted?.options ?? options);
