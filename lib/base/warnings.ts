/** What a result can be warned about. Codes are stable. */
export type WarningCode =
  // Reading a recording
  | 'truncated'
  | 'duplicate'
  | 'unknown-data'
  | 'rows-skipped'
  | 'column-skipped'
  | 'not-utf8'
  | 'running-clock'
  | 'no-calls'
  | 'approximate'
  // What happened during the capture
  | 'dropped'
  | 'thinned'
  | 'unfinished'
  | 'misuse'
  | 'thread-lost'
  | 'clock-jump'
  | 'no-black-box'
  | 'keep-cut'
  | 'low-coverage'
  | 'no-stacks'
  | 'samples-lost'
  | 'passes-differ'
  | 'always-zero'
  | 'stage-unseen'
  | 'device-unsynced'
  | 'device-clock'
  | 'journey-skipped'
  | 'ambiguous-ids'
  | 'steps-out-of-order'
  | 'left-alone'
  | 'no-output'
  | 'aborted'
  | 'stuck'
  | 'wrap-unmatched'
  // Comparing
  | 'same-program'
  | 'noisy'
  | 'unmatched'
  | 'unmatched-scopes'
  | 'unjudged-scopes'
  | 'incomplete-runs'
  | 'odd-run'
  | 'ran-apart'
  | 'different-machines'
  | 'different-events'
  | 'different-overlap'
  | 'recursive'
  // Running other programs
  | 'input-spent'
  | 'sampler-lost'
  | 'few-samples'
  | 'frames-never-ran'
  | 'no-ordinary-frames'
  | 'not-slow-again'
  | 'no-symbols'
  | 'holds-environment';

export interface Warning {
  code: WarningCode;
  message: string;
}

/** What the library can warn of inside the program. */
export type ProcessWarningCode =
  | 'not-recorded'
  | 'left-alone'
  | 'not-focused'
  | 'nothing-saved'
  | 'csv-failed'
  | 'thread-name-collision'
  | 'thread-pool-busy';

export function emitWarning(code: ProcessWarningCode, message: string): void {
  process.emitWarning(message, { type: 'FramescopeWarning', code });
}

export const warningWords = ({ code, message }: Warning): string => `warning [${code}]: ${message}`;
