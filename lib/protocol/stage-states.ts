/** By the number that stands for each in recordings. */
export const STAGE_STATES = ['busy', 'starved', 'blocked'] as const;
export type StageState = (typeof STAGE_STATES)[number];

export const [BUSY, STARVED, BLOCKED] = [0, 1, 2];
/** The time after a wait, of a stage that only has waits. It counts as busy once another wait follows. */
export const BETWEEN_WAITS = 3;
/** Time that is not the stage's, and is never recorded. */
export const INACTIVE = 4;
