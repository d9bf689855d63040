// The events that the kernel names alike on every CPU. The numbers are those of linux/perf_event.h.
import type { EventSpec } from './events.js';

export const PERF_TYPE = { hardware: 0, software: 1, cache: 3, raw: 4 } as const;

export interface GenericEvent extends Pick<EventSpec, 'fallback' | 'needsKernel' | 'neverZero'> {
  name: string;
  aliases: string[];
  type: number;
  config: number;
}

type Traits = Partial<GenericEvent>;

function family(type: number): (config: number, name: string, traits?: Traits) => GenericEvent {
  return (config, name, traits) => ({ name, aliases: [], type, config, ...traits });
}

const hardware = family(PERF_TYPE.hardware);
const software = family(PERF_TYPE.software);
const cache = family(PERF_TYPE.cache);

function cacheEvents(): GenericEvent[] {
  const units = ['L1-dcache', 'L1-icache', 'LLC', 'dTLB', 'iTLB', 'branch', 'node'];
  const operations = [
    ['load', 'loads'],
    ['store', 'stores'],
    ['prefetch', 'prefetches'],
  ];
  const MISS = 1 << 16;
  return units.flatMap((unit, unitId) =>
    operations.flatMap(([one, many], operationId) => [
      cache(unitId | (operationId << 8), `${unit}-${many}`),
      cache(unitId | (operationId << 8) | MISS, `${unit}-${one}-misses`),
    ]),
  );
}

export const GENERIC_EVENTS: readonly GenericEvent[] = [
  software(1, 'task-clock', { fallback: 'cpu-time' }),
  software(0, 'cpu-clock', { fallback: 'cpu-time' }),
  software(2, 'page-faults', { aliases: ['faults'], fallback: 'faults' }),
  software(5, 'minor-faults', { fallback: 'minor-faults' }),
  software(6, 'major-faults', { fallback: 'major-faults' }),
  software(3, 'context-switches', { aliases: ['cs'], fallback: 'switches', needsKernel: true }),
  software(4, 'cpu-migrations', { aliases: ['migrations'], needsKernel: true }),
  software(7, 'alignment-faults'),
  software(8, 'emulation-faults'),
  software(11, 'cgroup-switches', { needsKernel: true }),
  hardware(0, 'cycles', { aliases: ['cpu-cycles'], neverZero: true }),
  hardware(1, 'instructions', { neverZero: true }),
  hardware(2, 'cache-references'),
  hardware(3, 'cache-misses'),
  hardware(4, 'branches', { aliases: ['branch-instructions'], neverZero: true }),
  hardware(5, 'branch-misses'),
  hardware(6, 'bus-cycles'),
  hardware(7, 'stalled-cycles-frontend', { aliases: ['idle-cycles-frontend'] }),
  hardware(8, 'stalled-cycles-backend', { aliases: ['idle-cycles-backend'] }),
  hardware(9, 'ref-cycles'),
  ...cacheEvents(),
];

export function findGenericEvent(name: string): GenericEvent | undefined {
  const lowered = name.toLowerCase();
  return GENERIC_EVENTS.find((event) => event.name.toLowerCase() === lowered || event.aliases.includes(lowered));
}

/** Whether the metric is in nanoseconds. */
export function isTime(metric: string): boolean {
  return /^(elapsed|(task|cpu)-clock(:[uk]+)?)$/i.test(metric);
}
