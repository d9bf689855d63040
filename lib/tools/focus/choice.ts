// Which frames `focus` samples, from its options.
import { withScope } from '../../analysis/results/scope-choice.js';
import { slowestFrames, timeIn } from '../../analysis/stacks/focus.js';
import { invalid } from '../../base/checks.js';
import { FramescopeError } from '../../base/errors.js';
import { formatFrameList, parseFrameList } from '../../protocol/frame-list.js';
import type { Recording } from '../../recording/model.js';
import { openRecording, type ReadingOptions } from '../../recording/open.js';
import { hasCalls, type ScopeData } from '../../recording/scope-data.js';

export interface ChoiceOptions extends ReadingOptions {
  frames?: string;
  slowest?: number;
  from?: string;
  against?: string;
  scope?: string;
}

export interface Choice {
  frames: string;
  scope: string | undefined;
  /** One run's time in those frames, if a recording tells. */
  timeNs?: number;
}

function onlyScope(recording: Recording, isNamed: boolean): ScopeData {
  const called = recording.scopes.filter((scope) => hasCalls(scope) && scope.device === undefined);
  const candidates = called.length === 1 || isNamed ? called : called.filter(({ kind }) => kind === 'frames');
  if (candidates.length === 1) return candidates[0];
  throw invalid(
    called.length === 0
      ? 'The recording has no calls to choose frames from.'
      : `Choose a scope with --scope: ${called.map(({ name }) => name).join(', ')}.`,
  );
}

export async function chooseFrames(options: ChoiceOptions): Promise<Choice> {
  const { slowest, from, against } = options;
  if (options.frames === undefined && (slowest === undefined || from === undefined))
    throw invalid('Choose frames: --frames 7,40-44, or --slowest PCT with --from REC.');
  if (from === undefined) {
    parseFrameList(options.frames ?? '');
    return { frames: options.frames ?? '', scope: options.scope };
  }
  const recording = withScope(await openRecording(from, options), options.scope);
  const scope = onlyScope(recording, options.scope !== undefined);
  const base = against === undefined ? undefined : await openRecording(against, options);
  const frames = options.frames ?? formatFrameList(slowestFrames(recording, scope, slowest ?? 0, base));
  if (frames === '')
    throw new FramescopeError(
      'nothing-in-common',
      'No frame has a time to rank it by. With --against, give both sides the same frame ids.',
    );
  // A CSV file's name for a scope need not be the program's.
  return {
    frames,
    scope: options.scope ?? (recording.processes.length > 0 ? scope.name : undefined),
    timeNs: timeIn(recording, scope, parseFrameList(frames)),
  };
}
