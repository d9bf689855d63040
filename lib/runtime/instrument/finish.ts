/** Is called once some work is over. It has failed if it threw, or its promise was rejected. Only a handler sees a value. */
export type Finish = (hasFailed: boolean, value?: unknown) => void;
