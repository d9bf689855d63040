import { constants } from 'node:os';

/** The signals by which a user or a supervisor tells us to stop. */
export const INTERRUPTIONS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const;

/**
 * These signals would end us too, but their meaning is up to the program. Faults' signals are left out, since a
 * listener would hide a fault of our own, and so is SIGPROF, which is V8's.
 */
export const OTHER_SIGNALS = [
  'SIGUSR1',
  'SIGUSR2',
  'SIGABRT',
  'SIGALRM',
  'SIGVTALRM',
  'SIGXCPU',
  'SIGIO',
  'SIGPWR',
  'SIGSTKFLT',
] as const;

/** The status that a shell gives a program that this signal has ended. */
export const statusOf = (signal: NodeJS.Signals): number => 128 + constants.signals[signal];
