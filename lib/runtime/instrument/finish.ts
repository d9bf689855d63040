/** Is called once some work is over. It has failed if it threw, or its promise was rejected. */
export type Finish = (hasFailed: boolean) => void;
