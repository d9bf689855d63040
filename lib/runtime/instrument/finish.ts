/** Is called once work is over. It has failed if it threw or rejected. `value` comes only from a promise handler. */
export type Finish = (hasFailed: boolean, value?: unknown) => void;
