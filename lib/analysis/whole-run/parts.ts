// Pieces of CPU time, each of which went to one component.
import { groupBy, sumBy } from '../../base/collections.js';
import type { Component } from '../stacks/components.js';

export interface Part extends Component {
  program?: string;
  cpuNs: number;
}

export const OTHER: Component = { name: 'other', kind: 'other' };

export const totalOf = (parts: Part[]): number => sumBy(parts, ({ cpuNs }) => cpuNs);
export const scaled = (parts: Part[], factor: number): Part[] =>
  parts.map((part) => ({ ...part, cpuNs: factor * part.cpuNs }));

/** A codec and a library of the same name count as one component. A format of that name is another. */
export const keyOf = ({ name, kind, program }: Part): string => JSON.stringify([name, kind === 'format', program]);

export const chiefOf = (alike: Part[]): Part => alike.find(({ kind }) => kind === 'codec') ?? alike[0];

/** Equal components become one, and the largest comes first. */
export function merged(parts: Part[]): Part[] {
  const groups = groupBy(parts, (part) => JSON.stringify([keyOf(part), part.phase, part.isHandover]));
  return Array.from(groups.values(), (alike) => ({ ...chiefOf(alike), cpuNs: totalOf(alike) })).sort(
    (a, b) => b.cpuNs - a.cpuNs,
  );
}
