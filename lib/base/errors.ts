export type ErrorCode =
  | 'invalid-argument'
  | 'unknown-event'
  | 'declaration-conflict'
  | 'limit-exceeded'
  | 'counters-closed'
  | 'capture-running'
  | 'not-rolling'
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
  | 'command-failed'
  | 'cannot-run-together';

/** `code` is stable. The message names the cause and the cure. */
export class FramescopeError extends Error {
  // Node prints the class's name, which a bundler may change.
  /** @internal */
  static override readonly name = 'FramescopeError';
  override readonly name = 'FramescopeError';
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: { cause?: unknown }) {
    super(message, options);
    this.code = code;
  }

  /**
   * Each entry point has its own copy of this class, and an error of one is an instance of all.
   * @internal
   */
  static override [Symbol.hasInstance](value: unknown): boolean {
    if (this !== FramescopeError) return super[Symbol.hasInstance](value);
    return (value as Partial<Error> | null | undefined)?.name === 'FramescopeError';
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The code of a system error, such as `ENOENT`. */
export function systemCodeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error ? String(error.code) : undefined;
}

/** Runs a part of the recording that must not throw into the program. Returns undefined if it did throw. */
export function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
