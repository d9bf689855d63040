export const LEVELS = ['single', 'simple', 'standard', 'detailed'] as const;
export type Level = (typeof LEVELS)[number];

// Events that are divided by one another stand side by side, so that they tend to share a group.
const ADDED_BY_LEVEL: Record<Level, readonly string[]> = {
  single: ['task-clock', 'page-faults', 'context-switches', 'instructions', 'cycles'],
  simple: ['branches', 'branch-misses', 'cache-references', 'cache-misses'],
  standard: [
    'L1-dcache-loads',
    'L1-dcache-load-misses',
    'L1-icache-load-misses',
    'dTLB-load-misses',
    'iTLB-load-misses',
  ],
  detailed: [
    'stalled-cycles-frontend',
    'stalled-cycles-backend',
    'PAPI_L2_DCM',
    'PAPI_L2_ICM',
    'PAPI_VEC_INS',
    'PAPI_BR_NTK',
    'major-faults',
    'cpu-migrations',
  ],
};

export function eventsOfLevel(level: Level): string[] {
  return LEVELS.slice(0, LEVELS.indexOf(level) + 1).flatMap((each) => ADDED_BY_LEVEL[each]);
}
