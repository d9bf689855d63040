// The last seconds of whatever is being recorded in a place.
import { statSync } from 'node:fs';
import { sumBy } from '../base/collections.js';
import { attempt } from '../base/errors.js';
import type { MaskedCommand } from '../base/secrets.js';
import { assemble } from './assemble.js';
import { type Capture, captureOf } from './capture-file.js';
import { isComplete } from './ending.js';
import { type SurveyedExecution, surveyExecutions } from './executions.js';
import { gatherCaptures } from './gather.js';
import type { Recording } from './model.js';
import type { SurveyedFile } from './survey.js';
import type { Bounds } from './window.js';

// A busy program gets a shorter stretch, so that each read has about as many calls. A short probe measures its pace.
const STRETCH = { mostNs: 10e9, probeNs: 250e6, calls: 100_000 };
// A file that was last written this long before the newest has nothing of the stretch.
const STALE_MS = 12_000;

export interface FollowedProcess {
  pid: number;
  command: MaskedCommand;
  /** `unknown` is a file that is cut off and no longer grows. */
  state: 'running' | 'ended' | 'died' | 'unknown';
}

export interface Latest {
  recording: Recording;
  stretch: Bounds;
  processes: FollowedProcess[];
}

function lastWritten(paths: string[]): string[] {
  const times = paths.map((path) => attempt(() => statSync(path).mtimeMs) ?? 0);
  const newestMs = times.reduce((a, b) => Math.max(a, b), 0);
  return paths.filter((_, index) => times[index] >= newestMs - STALE_MS);
}

/** Rates must not be spread over a gap, so the parts before the last one are left out. */
function withoutGaps(parts: Capture['parts']): Capture['parts'] {
  const numbers = parts.map(({ header }) => header.part?.number ?? 0);
  return parts.slice(numbers.findLastIndex((number, index) => index === 0 || number > numbers[index - 1] + 1));
}

/** The newest that runs, or else the newest, with the other processes of its command. They count as one execution. */
function choose(all: Capture[], takesAllRunning: boolean): Capture[] {
  const rankOf = ({ isRunning, header }: Capture): string =>
    `${Number(!header.savedAtNs)}${Number(isRunning)}${header.process.startedAt}`;
  const lead = all.reduce((a, b) => (rankOf(b) > rankOf(a) ? b : a));
  const positionOf = ({ header, path }: Capture): string =>
    JSON.stringify((!header.savedAtNs && header.process.position) || path);
  const position = { session: '', run: 0, pass: 0 };
  return all
    .filter((each) => positionOf(each) === positionOf(lead) || (takesAllRunning && each.isRunning))
    .map(({ parts, isRunning }) => captureOf(withoutGaps(parts), isRunning))
    .map((each) => ({ ...each, header: { ...each.header, process: { ...each.header.process, position } } }));
}

function stateOf(file: SurveyedFile): FollowedProcess['state'] {
  if (file.contents.hasDied) return 'died';
  if (isComplete(file) && !file.ends.at(-1)?.continues) return 'ended';
  return file.isRunning ? 'running' : 'unknown';
}

const countRecords = ({ files }: SurveyedExecution): number =>
  sumBy(files, ({ contents }) => sumBy(contents.allSeries(), ({ records }) => records));

/** The caller closes the recording. */
export function openLatest(list: () => string[], takesAllRunning: boolean): Latest {
  const { captures, close } = gatherCaptures(() => lastWritten(list()));
  try {
    const chosen = choose(captures, takesAllRunning);
    const surveyLast = (lastNs: number): SurveyedExecution => surveyExecutions(chosen, { lastNs, byEnds: true })[0];
    const probe = surveyLast(STRETCH.probeNs);
    const { files, offsetsNs, endNs = 0 } = probe;
    // A rate is true only over a stretch that every process still holds.
    const heldFromNs = Math.max(
      0,
      ...files.map(({ header: { part } }, index) => (part?.fromNs ? offsetsNs[index] + part.fromNs : 0)),
    );
    const affordableNs = Math.max(STRETCH.probeNs, (STRETCH.probeNs * STRETCH.calls) / countRecords(probe));
    const lastNs = Math.max(1, Math.min(STRETCH.mostNs, affordableNs, endNs - heldFromNs));
    const execution = lastNs === STRETCH.probeNs ? probe : surveyLast(lastNs);
    return {
      recording: Object.assign(assemble([execution]), { close }),
      stretch: { sinceNs: Math.max(0, endNs - lastNs), untilNs: endNs },
      processes: files.map((file) => {
        const { pid, command } = file.header.process;
        return { pid, command, state: stateOf(file) };
      }),
    };
  } catch (error) {
    close();
    throw error;
  }
}
