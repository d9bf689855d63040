import { GENERIC_EVENTS, PERF_TYPE } from '../../protocol/generic-events.js';
import { eventsOfLevel, type Level, LEVELS } from '../../protocol/levels.js';
import type { EventStatus } from '../../runtime/addon/types.js';
import { thisMachine } from '../../runtime/counters/machine.js';
import { openCounters } from '../../runtime/counters/open-counters.js';
import { eventNamesOf } from '../../runtime/counters/pmus.js';
import { PRESETS } from '../../runtime/counters/presets.js';

export interface CatalogueEntry extends Omit<EventStatus, 'group'> {
  aliases: string[];
  kind: 'software' | 'hardware' | 'cache' | 'preset' | 'pmu';
  description?: string;
  available: boolean;
  /** The first level that has it. */
  level?: Level;
}

type Candidate = Pick<CatalogueEntry, 'name' | 'aliases' | 'kind' | 'description'>;

function candidates(): Candidate[] {
  const kindOf = (type: number): Candidate['kind'] =>
    type === PERF_TYPE.software ? 'software' : type === PERF_TYPE.cache ? 'cache' : 'hardware';
  return [
    ...GENERIC_EVENTS.map(({ name, aliases, type }) => ({ name, aliases, kind: kindOf(type) })),
    ...Object.entries(PRESETS).map(([name, description]): Candidate => ({
      name,
      aliases: [],
      kind: 'preset',
      description,
    })),
    ...thisMachine
      .pmus()
      .flatMap((pmu) =>
        eventNamesOf(pmu).map((event): Candidate => ({ name: `${pmu.name}/${event}/`, aliases: [], kind: 'pmu' })),
      ),
  ];
}

function tryEvent(name: string): Omit<EventStatus, 'group'> {
  try {
    const counters = openCounters([name]);
    counters.close();
    const { source, reason, approximate, userOnly } = counters.events[0];
    return { name, source, reason, approximate, userOnly };
  } catch {
    return { name, source: 'none', reason: 'it needs further terms. See its file in /sys/bus/event_source/devices' };
  }
}

/** Every event that has a name here, each tried by itself. */
export function catalogue(): CatalogueEntry[] {
  return candidates().map((candidate) => {
    const status = tryEvent(candidate.name);
    return {
      ...candidate,
      available: status.source !== 'none',
      ...status,
      level: LEVELS.find((level) => eventsOfLevel(level).includes(candidate.name)),
    };
  });
}
