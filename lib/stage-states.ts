/** By the number that stands for each in recordings. */
export const STAGE_STATES = ['busy', 'starved', 'blocked'] as const;
export type StageState = (typeof STAGE_STATES)[number];
