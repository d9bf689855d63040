import { constants } from 'node:os';

/** The signals by which a user or a supervisor tells us to stop. */
export const INTERRUPTIONS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** The status that a shell gives a program that this signal has ended. */
export const statusOf = (signal: NodeJS.Signals): number => 128 + constants.signals[signal];
