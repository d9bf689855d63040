// The blocks that hold no records. Most say by how much a total has grown, and a window adds up those inside it.
import { BlockType, LoadFigure } from '../protocol/format.js';
import type { Cursor } from './cursor.js';
import type { FileContents } from './file-contents.js';
import type { Load } from './load-history.js';
import { readOpenCalls } from './open-calls.js';
import { readProfiles } from './profiles.js';
import { type Bounds, isInside, reachesInto } from './window.js';

type GrowthReader = (payload: Cursor, contents: FileContents, bounds: Bounds | undefined) => void;

const readTallies: GrowthReader = (payload, contents, bounds) => {
  if (!isInside(bounds, payload.varint())) return;
  while (payload.hasMore) {
    const [series, number, growth] = [contents.seriesOf(payload.varint()), payload.varint(), payload.varint()];
    series?.tallies.set(number, (series.tallies.get(number) ?? 0) + growth);
  }
};

/** Only what lies wholly inside the window is counted, so that the sum is a true lower bound. */
const readThreadTimes: GrowthReader = (payload, contents, bounds) => {
  const timeNs = payload.varint();
  const sinceNs = timeNs - payload.varint();
  const isCounted = isInside(bounds, sinceNs) && isInside(bounds, timeNs);
  if (!isCounted && bounds && !reachesInto(bounds, sinceNs, timeNs)) return;
  while (payload.hasMore) {
    const [thread, usedNs] = [contents.threadOf(payload.varint()), payload.varint()];
    if (isCounted) thread.cpuNs += usedNs;
    thread.history.add(sinceNs, timeNs, usedNs);
  }
};

const LOAD_FIGURES = new Map(
  Object.entries(LoadFigure).map(([name, number]) => [number as number, name as keyof Load]),
);

const readLoad: GrowthReader = (payload, contents, bounds) => {
  const [untilNs, lengthNs] = [payload.varint(), payload.varint()];
  if (lengthNs === 0 || (bounds && !reachesInto(bounds, untilNs - lengthNs, untilNs))) return;
  const load: Load = {};
  while (payload.hasMore) {
    const [figure, ns] = [LOAD_FIGURES.get(payload.varint()), payload.varint()];
    if (figure) load[figure] = ns / lengthNs;
  }
  contents.load.add({ fromNs: untilNs - lengthNs, untilNs, load });
};

/** By block type. */
export const GROWTH_READERS = new Map<number, GrowthReader>([
  [BlockType.tallies, readTallies],
  [BlockType.threadTimes, readThreadTimes],
  [BlockType.load, readLoad],
  [BlockType.memory, (payload, { memory, isRolling }, bounds) => memory.readLook(payload, bounds, isRolling)],
  [BlockType.holdings, (payload, { memory, stacks }, bounds) => memory.readHoldings(payload, stacks, bounds)],
  [BlockType.profiles, readProfiles],
  [BlockType.openCalls, readOpenCalls],
]);
