// What belongs to a span. native/producer/link.h has the same, and docs/file-format.md defines the encoding.

/** Recordings hold their indexes. */
export const LINK_KINDS = ['code', 'call', 'job', 'task', 'timer', 'request', 'child', 'socket', 'wait'] as const;
export type LinkKind = (typeof LINK_KINDS)[number];

/** Follows a timer's name if that timer runs a function, and does not just settle a promise. */
export const CALLS_BACK = 'f';

/** The bits that say what a record's trailer holds, and what one of its links does. */
export const TrailerPart = { chain: 1, labels: 2, links: 4, areFolded: 8 } as const;
export const LinkPart = { thread: 1, call: 2, text: 4, inner: 8, throttled: 16, isFolded: 32, awake: 64 } as const;
