// The layout of the memory that a thread shares with the addon. native/producer/mailbox.h has the same.

export const MAILBOX_BYTES = 64;

// Indexes of 32-bit words.
/** 0 while no capture and no tool listens. Other threads write it. */
export const SIGNAL = 0;
/** The scope's id times `ID_TYPES`, plus the type of the call's id. */
export const ADDRESS = 2;
export const DETAIL = 3;
/** `CALLBACK`, `IS_FOLLOWED`, `RUNNING` and `RUN` are the flow. native/producer/flow.h explains them. */
export const CALLBACK = 14;
export const IS_FOLLOWED = 15;

// Indexes of 64-bit numbers. Those that share a place are never used in one call.
export const NUMBER = 2;
export const BIGINT = 2;
export const SPAN = 3;
export const START = 3;
export const LENGTH = 4;
export const CHAIN = 4;
export const SINCE_RUN = 4;
export const RUNNING = 5;
export const RUN = 6;

export const ID_TYPES = 4;
export const SIGNED_ID = 1;
export const UNSIGNED_ID = 2;
export const NUMBER_ID = 3;
