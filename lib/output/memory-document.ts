// The parts of a report that say where the memory goes.
import { PART_NAMES, partsWords, roughBytes } from '../analysis/findings/memory-words.js';
import type { Report } from '../analysis/results/report-shape.js';
import { sumBy } from '../base/collections.js';
import { formatBytes } from '../base/numbers.js';
import { MEMORY_PARTS } from '../protocol/memory.js';
import { labelOf } from '../symbols/functions.js';
import { type Cell, figure, functionCell, type Panel, type Section } from './document.js';

// A program that uses less memory than this gets no line about it.
const LEAST_IN_LINE_BYTES = 160e6;
// A smaller holder is not listed, because its estimate would rest on only a sample or two.
const LEAST_HELD_BYTES = 4e6;

/** `Memory: Buffers 640 MB · other 60 MB` */
export function memoryLine({ memory: { parts, processes } }: Report): string[] {
  if (Object.keys(parts).length < 2 || sumBy(Object.values(parts), (bytes) => bytes) < LEAST_IN_LINE_BYTES) return [];
  return [`${processes.length > 1 ? "Node's memory" : 'Memory'}: ${partsWords(parts)}`];
}

export function memorySection({ memory }: Report, most: number, flames: Panel[]): Section {
  const { processes, holders, ownBytes, notes } = memory;
  if (processes.length === 0) return { panels: [] };
  const told = MEMORY_PARTS.filter((part) => processes.some(({ parts }) => parts[part] !== undefined));
  const rows = processes.map(({ program, pid, peakBytes, parts }): Cell[] => [
    `${program} ${pid}`,
    ...[peakBytes, ...told.map((part) => parts[part] ?? null)].map((bytes) => figure(bytes, formatBytes)),
  ]);
  const held = holders
    .filter(({ bytes }) => bytes >= LEAST_HELD_BYTES)
    .map(({ function: place, kind, through, bytes }): Cell[] => [
      functionCell(labelOf(place)),
      through ?? (kind === 'objects' ? PART_NAMES.heap : ''),
      { value: bytes, text: `~${roughBytes(bytes)}` },
    ]);
  const own = ownBytes === undefined ? [] : [`framescope's rings take ${formatBytes(ownBytes)}.`];
  return {
    title: 'Memory at its peak',
    panels: [
      { header: ['', 'peak', ...told], rows, brief: rows.slice(0, most) },
      ...(held.length > 0
        ? [{ header: ['allocated by', 'in', 'held'], rows: held, brief: held.slice(0, most), textColumns: 2 }]
        : []),
      ...flames,
      { notes: [...notes, ...own] },
    ],
  };
}
