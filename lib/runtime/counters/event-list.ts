import { checkChoice, checkNames, invalid } from '../../base/checks.js';
import { type EventChoice, MAX_EVENTS } from '../../protocol/events.js';
import { eventsOfLevel, type Level, LEVELS } from '../../protocol/levels.js';
import type { EventList } from '../addon/types.js';
import { resolveEvent } from './resolve.js';

export function eventListOf(names: readonly string[]): EventList {
  checkNames(names, 'events', MAX_EVENTS);
  return { events: names.map((name) => resolveEvent(name)), singleGroup: false };
}

function levelEventList(level: Level): EventList {
  checkChoice(level, LEVELS, 'level');
  return { ...eventListOf(eventsOfLevel(level)), singleGroup: level === 'single' };
}

export function scopeEventList(names: readonly string[] | undefined): EventList {
  return names === undefined ? levelEventList('single') : eventListOf(names);
}

/** Undefined if the choice names no events, which leaves each scope its own. */
export function chosenEventList({ events, level }: EventChoice): EventList | undefined {
  const named = events === undefined ? undefined : eventListOf(events);
  if (!named?.events.length) return level === undefined ? undefined : levelEventList(level);
  if (level !== undefined) throw invalid('Give either events or level, not both.');
  return named;
}
