// What a capture's files lack, and what was going on where they end.
import { formatTime } from '../base/numbers.js';
import type { Warning } from '../base/warnings.js';
import type { PlacedFile, SurveyedExecution } from './executions.js';
import type { StoredOpenCall } from './file-contents.js';
import type { Gap, OpenCallData } from './model.js';
import type { SurveyedFile } from './survey.js';
import { reachesInto } from './window.js';

export const isComplete = ({ ends }: SurveyedFile): boolean => ends.at(-1) !== undefined;

/** A black box takes up where the part before it is cut. */
export function cutWarnings(file: SurveyedFile): Warning[] {
  const { parts, ends, contents, isRunning, damage } = file;
  return parts.flatMap((part, index) => {
    const { path, bytes } = part;
    if (damage.has(part))
      return {
        code: 'truncated',
        message: `${path} is damaged at byte ${damage.get(part)}, and was read up to there.`,
      };
    if (ends[index] || parts.at(index + 1)?.bytes) return [];
    const isLast = index === parts.length - 1;
    let message = `${path} is cut off, and was read up to its last whole block. Its program was killed or is still running, the disk was full, or the copy is partial.`;
    if (isLast && contents.hasDied)
      message = `${path} is cut off, because its process died. The calls that it had not yet written were taken from its black box.`;
    else if (isLast && isRunning && bytes) message = `${path} is still being written, and was read as it stands.`;
    return { code: 'truncated', message };
  });
}

/** The stretches that a rolling capture has let go, as far as they reach into the window. */
export function gapsOf(
  { run, bounds }: SurveyedExecution,
  { parts, heldUntilNs }: SurveyedFile,
  offsetNs: number,
): Gap[] {
  const gaps = parts.flatMap(({ header: { part }, bytes }, index): Gap[] => {
    const sinceNs = heldUntilNs[index - 1] ?? 0;
    return part && !bytes && part.fromNs > sinceNs
      ? [{ run, sinceNs: sinceNs + offsetNs, untilNs: part.fromNs + offsetNs }]
      : [];
  });
  return gaps.filter(({ sinceNs, untilNs }) => !bounds || reachesInto(bounds, sinceNs, untilNs));
}

/** What is known of the end does not hold for a window or a part that stops short of it. */
export function reachesEnd({ bounds }: SurveyedExecution, { ends }: SurveyedFile): boolean {
  return (bounds?.untilNs ?? Infinity) === Infinity && !ends.at(-1)?.continues;
}

export function openCallsOf(execution: SurveyedExecution, file: PlacedFile): OpenCallData[] {
  const { contents, offsetNs, header } = file;
  const place = (calls: StoredOpenCall[], state: OpenCallData['state']): OpenCallData[] =>
    calls.flatMap(({ series: own, start, ...call }) => {
      const series = file.series.get(own);
      if (!series) return [];
      const { scope, thread, entry } = series;
      const origin = { run: execution.run, pid: header.process.pid, scope, thread };
      return { ...call, ...origin, start: start + offsetNs, isSpan: entry.kind === 'async', state };
    });
  const state = contents.hasDied ? 'died' : file.isRunning && !isComplete(file) ? 'running' : 'unended';
  const stillOpen = reachesEnd(execution, file) ? (contents.stillOpen?.calls ?? []) : [];
  return execution.pass > 0 ? [] : [...place(contents.leftOpen, 'unended'), ...place(stillOpen, state)];
}

/** A stall is recorded when it ends, so one that goes on is known only in this way. */
export function stuckWarnings(execution: SurveyedExecution, file: SurveyedFile): Warning[] {
  const stuckNs = reachesEnd(execution, file) ? (file.contents.stillOpen?.loopStuckNs ?? 0) : 0;
  if (stuckNs === 0) return [];
  const [{ pid }, time] = [file.header.process, formatTime(stuckNs)];
  const fact =
    file.isRunning && !isComplete(file)
      ? `The event loop of process ${pid} has not turned for at least ${time}.`
      : `Where the recording ends, the event loop of process ${pid} had not turned for at least ${time}.`;
  const where = file.contents.stacks.sampler ? ', but its functions are among the hottest of all threads' : '';
  return [{ code: 'stuck', message: `${fact} That stall is in no table${where}.` }];
}
