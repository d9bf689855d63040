// What the kernel says of its performance monitoring units, in sysfs.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { readSetting } from '../../base/files.js';

export interface Pmu {
  name: string;
  /** For `perf_event_attr.type`. */
  type: number;
  /** Whether it counts in the CPU's cores. A hybrid CPU has one such PMU for each kind of core. */
  isCore: boolean;
  folder: string;
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch {
    return [];
  }
}

export function findPmus(root = '/sys/bus/event_source/devices'): Pmu[] {
  return namesIn(root).map((name) => {
    const folder = join(root, name);
    return {
      name,
      folder,
      type: Number(readSetting(folder, 'type')),
      isCore: name === 'cpu' || namesIn(folder).includes('cpus'),
    };
  });
}

/** The events that the PMU has names for. Names with a dot are their units and scales. */
export function eventNamesOf(pmu: Pmu): string[] {
  return namesIn(join(pmu.folder, 'events')).filter((name) => !name.includes('.'));
}

/** The terms that the name stands for, such as `event=0x3c,umask=0x01`. */
export function termsOfEvent(pmu: Pmu, name: string): string | undefined {
  return /^[\w-]+$/.test(name) ? readSetting(pmu.folder, 'events', name.toLowerCase()) : undefined;
}

/** What perf multiplies the named event's count by. */
export function scaleOfEvent(pmu: Pmu, name: string): number {
  return termsOfEvent(pmu, name) ? Number(readSetting(pmu.folder, 'events', `${name.toLowerCase()}.scale`) ?? 1) : 1;
}

/** Each term's bits, such as `config:0-7,32-35`. */
export function formatsOf(pmu: Pmu): Map<string, string> {
  const wholeWords = ['config', 'config1', 'config2'].map((word) => [word, `${word}:0-63`] as const);
  const own = namesIn(join(pmu.folder, 'format')).map(
    (name) => [name, readSetting(pmu.folder, 'format', name) ?? ''] as const,
  );
  return new Map([...wholeWords, ...own]);
}
