/** How many slowest frames a report lists. */
export const DEFAULT_LIMIT = 10;
export const MOST_LISTED = 100_000;
