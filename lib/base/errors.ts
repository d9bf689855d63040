export type ErrorCode =
  | 'invalid-argument'
  | 'unknown-event'
  | 'declaration-conflict'
  | 'limit-exceeded'
  | 'counters-closed'
  | 'capture-running'
  | 'output-unwritable'
  | 'output-exists'
  | 'recording-missing'
  | 'recording-empty'
  | 'recording-foreign'
  | 'recording-damaged'
  | 'recording-too-new'
  | 'csv-invalid'
  | 'nothing-in-common'
  | 'config-invalid'
  | 'tool-unavailable'
  | 'tool-failed'
  | 'command-failed';

/** `code` is stable. The message names the cause and the cure. */
export class FramescopeError extends Error {
  override readonly name = 'FramescopeError';
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string) {
    super(message);
    this.code = code;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The code of a system error, such as `ENOENT`. */
export function systemCodeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error ? String(error.code) : undefined;
}

export function emitWarning(code: string, message: string): void {
  process.emitWarning(message, { type: 'FramescopeWarning', code });
}
