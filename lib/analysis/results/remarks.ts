// What a report says beside its findings, or in their place.
import { relative } from 'node:path';
import { quote } from 'shlex';
import { sumBy } from '../../base/collections.js';
import { formatTime } from '../../base/numbers.js';
import { counted } from '../../base/words.js';
import { isMidRun } from '../paths/stalls.js';
import { HOT_SHARE, LEAST_CALLS } from '../findings/thresholds.js';
import { stageLead } from '../whole-run/bottleneck.js';
import type { Report } from './report-shape.js';

/** What a reader must know beside "Nothing stands out". */
function reservationOf({ scopes, journeys, stalls, window }: Report): string {
  const counts = [
    ...scopes.flatMap(({ kind, calls }) => (kind === 'frames' ? calls : [])),
    ...journeys.map(({ frames }) => frames),
  ];
  const late = [...scopes, ...journeys].flatMap((each) => each.late ?? []);
  const [lateCalls, midRun] = [sumBy(late, ({ calls }) => calls), stalls.filter(isMidRun)];
  if (late.length === 0 && counts.every((calls) => calls === 0))
    return window ? ', but the window has no frames to judge' : ', but there are no frames to judge';
  if (late.length === 0 && counts.every((calls) => calls < LEAST_CALLS))
    return ', but there are too few frames to judge without a budget';
  if (lateCalls > 0) return `, apart from ${counted(lateCalls, 'late frame')} at start-up`;
  if (late.length > 0) return ', and no frame was late';
  return midRun.length > 0
    ? `, but the usual work stalls an event loop for up to ${formatTime(midRun[0].elapsed)}. A budget would say which frames are too slow`
    : '';
}

/** A function of the user's own that is hot and does work itself is the likeliest to be called for each frame. */
function howToWrap({ scopes, journeys, stacks, window }: Report): string | undefined {
  if (window || journeys.length > 0 || scopes.some(({ kind }) => kind === 'frames')) return undefined;
  const hot = stacks?.functions.find(
    ({ name, file = '', total }) =>
      total >= HOT_SHARE && /^(?!anonymous$)[\w$]+$/.test(name) && /^(?!.*\/node_modules\/)\//.test(file),
  );
  const example = hot?.file === undefined ? './filter.js#denoise' : `${pathFromHere(hot.file)}#${hot.name}`;
  return `No frame was seen. To get causes, name the function that handles one frame, as in framescope run --wrap ${quote(example)}, or wrap its calls in a scope from frames().`;
}

function pathFromHere(file: string): string {
  const near = relative('.', file);
  return near.startsWith('..') ? file : `./${near}`;
}

export function remarksOn(report: Report): string[] {
  const limit = stageLead(report);
  const calm =
    report.findings.length === 0 &&
    !(limit && report.scopes.length === 0) &&
    `Nothing stands out${reservationOf(report)}.`;
  const stuck = report.warnings.find(({ code }) => code === 'stuck')?.message;
  return [stuck ?? calm, limit, howToWrap(report)].filter((lead) => typeof lead === 'string');
}
