// The variables with which the preload starts a rolling capture by itself.
import { invalid, shown } from '../../base/checks.js';
import { durationNs } from '../../base/duration.js';
import { ownProcessGroup } from '../../base/processes.js';
import { toKeepRequest } from '../../protocol/keeping.js';
import { toStackRequest } from '../../protocol/stacks.js';
import { setting } from '../addon/setting.js';
import { budgetsOfEnvironment } from '../instrument/given-budgets.js';
import { type Beginning, timestamp } from './begin.js';
import { stemOf } from './destination.js';

/** Undefined without FRAMESCOPE_KEEP. */
export function rollingOfEnvironment(): Beginning | undefined {
  const names: [string, string] = ['FRAMESCOPE_KEEP', 'FRAMESCOPE_KEEP_MEGABYTES'];
  const [duration, megabytes] = names.map(setting);
  if (duration === undefined) return undefined;
  const size = Number.isNaN(Number(megabytes)) ? megabytes : Number(megabytes);
  const keep = toKeepRequest(durationNs(duration, names[0]) / 1e9, size, names);
  const stacks = setting('FRAMESCOPE_STACKS') ?? '0';
  if (!/^(0|1|true|false)$/.test(stacks)) throw invalid(`FRAMESCOPE_STACKS must be 1 or 0, not ${shown(stacks)}.`);
  budgetsOfEnvironment();
  const outputPath = setting('FRAMESCOPE_OUTPUT') ?? '';
  return {
    stem: stemOf({ outputPath, fileName: `${timestamp()}-pid${process.pid}` }, 'FRAMESCOPE_OUTPUT'),
    events: undefined,
    position: { session: ownProcessGroup(), run: 0, pass: 0 },
    stacks: toStackRequest(stacks === '1' || stacks === 'true'),
    keep,
  };
}
