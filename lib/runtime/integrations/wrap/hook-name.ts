/** The global object that a rewritten module calls. It is not enumerable, and no identifier can clash with it. */
export const WRAP_HOOK = 'framescope.wrap';
