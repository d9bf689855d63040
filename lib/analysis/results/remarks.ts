// What a report says beside its findings, or in their place.
import { relative } from 'node:path';
import { quote } from 'shlex';
import { sumBy } from '../../base/collections.js';
import { formatTime } from '../../base/numbers.js';
import { counted } from '../../base/words.js';
import { isBatch } from '../paths/batches.js';
import type { Evidence } from '../paths/losses.js';
import { isMidRun } from '../paths/stalls.js';
import { LEAST_CALLS, MEMORY } from '../findings/thresholds.js';
import { findFrameFunction } from '../stacks/frame-function.js';
import type { Samples } from '../stacks/samples.js';
import type { Report } from './report-shape.js';

const UNJUDGED = 'No frame was seen, so only the whole run was judged.';

/** What a reader must know beside "Nothing stands out". */
function reservationOf({ scopes, journeys, stalls, window, warnings }: Report): string {
  if (warnings.some(({ code }) => code === 'aborted')) return ', but some clients left before any answer';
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
  const missed = sumBy(scopes, ({ cadence }) => cadence?.missed ?? 0);
  if (missed > 0) return `, apart from ${counted(missed, 'missed tick')}`;
  if (late.length > 0) return ', and no frame was late';
  return midRun.length > 0
    ? `, but the usual work stalls an event loop for up to ${formatTime(midRun[0].elapsed)}. A budget would say which frames are too slow`
    : '';
}

function howToWrap({ scopes, journeys, findings, window, work }: Report, samples: Samples): string | undefined {
  if (window || journeys.length > 0 || scopes.some(({ kind }) => kind === 'frames')) return undefined;
  const culprits = findings.flatMap((finding) => [finding.function ?? [], finding.caller ?? []].flat());
  const found = findFrameFunction(samples, culprits);
  if (found?.file !== undefined)
    return `${UNJUDGED} Your code calls \`${found.name}\` again and again. If each call is a frame, try framescope run --wrap ${quote(`${pathFromHere(found.file)}#${found.name}`)}.`;
  const isInChildren = 2 * sumBy(work, ({ program, share }) => (program === undefined ? 0 : share)) > 1;
  return isInChildren ? UNJUDGED : `${UNJUDGED} To time a function, give --wrap.`;
}

function pathFromHere(file: string): string {
  const near = relative('.', file);
  return near.startsWith('..') ? file : `./${near}`;
}

/** What can be said of frames that gave no finding. */
function evennessOf(evidence: Evidence): string {
  if (isBatch(evidence)) return ' No frame lengthens the run much.';
  const hasSlowStart = [...evidence.scopes.values()].some(({ explained }) => explained.slow.some(explained.isWarmUp));
  return ` ${hasSlowStart ? 'After start-up, no' : 'No'} frame is much slower than the others.`;
}

function allClear(report: Report, evidence: Evidence): string[] {
  const { scopes, journeys, limit, memory } = report;
  const nothing = limit.kind === 'none' || limit.kind === 'unknown' ? 'Nothing' : 'Nothing else';
  const hasBudget = [...scopes, ...journeys].some(({ late }) => late);
  const canCompare = !hasBudget && scopes.some(({ kind, calls }) => kind === 'frames' && calls >= LEAST_CALLS);
  const reservation = reservationOf(report);
  const watchedNs = (memory.overTime.at(-1)?.atNs ?? 0) - (memory.overTime.at(0)?.atNs ?? 0);
  const unjudged = [
    watchedNs < MEMORY.leastNs && 'the growth of memory',
    canCompare && 'lateness, which needs a --budget',
  ].filter(Boolean);
  return [
    `${nothing} stands out${reservation}.${canCompare && !reservation ? evennessOf(evidence) : ''}`,
    ...(unjudged.length > 0 ? [`Not judged: ${unjudged.join(', and ')}.`] : []),
  ];
}

export function remarksOn(report: Report, evidence: Evidence): string[] {
  const { findings, scopes, stages, window } = report;
  const hint = howToWrap(report, evidence.samples);
  const isCalm = findings.length === 0 && (!hint || (scopes.length > 0 && stages.length === 0) || window !== undefined);
  const stuck = report.warnings.find(({ code }) => code === 'stuck')?.message;
  return [...(stuck ? [stuck] : isCalm ? allClear(report, evidence) : []), ...(hint ? [hint] : [])];
}
