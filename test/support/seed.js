import fc from 'fast-check';

fc.configureGlobal({
  seed: Number(process.env.FRAMESCOPE_SEED ?? 1),
  numRuns: Number(process.env.FRAMESCOPE_CASES ?? 200),
});
