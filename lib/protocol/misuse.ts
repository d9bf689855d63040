/** Wrong use at run time, which is counted and never thrown. Recordings hold these numbers. */
export const Misuse = {
  crossed: 0,
  endWithoutBegin: 1,
  setWithoutCall: 2,
  badField: 3,
  badId: 4,
  promiseInSyncCall: 5,
  spanEndedTwice: 6,
  ambiguousSet: 7,
  badNumber: 8,
  badSide: 9,
  openAcrossAwait: 10,
  frozenThenable: 11,
  generatorInCall: 12,
  badLabel: 13,
} as const;

export type MisuseName = keyof typeof Misuse;
