/** By the number that stands for each in recordings. */
export const STAGE_STATES = ['busy', 'starved', 'blocked'] as const;
export type StageState = (typeof STAGE_STATES)[number];

export const [BUSY, STARVED, BLOCKED] = [0, 1, 2];
/** Busy, of a stage with no iterator or stream. It is known to be so only once another wait follows. */
export const BETWEEN_WAITS = 3;
/** Time that is not the stage's, and is never recorded. */
export const INACTIVE = 4;
