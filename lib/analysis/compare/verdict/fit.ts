// How far the new side's runs lie from the base's, taken as two sets or as pairs.
import { medianOf } from '../../../base/stats.js';
import { mapSides, SIDES, type Sides } from '../pairing.js';
import { findOdd, sampleWithout } from './odd-runs.js';
import { type Uncertainty, uncertaintyOf } from './student.js';

// If one side has over this many more odd runs than the other, they are its real behaviour, and are kept.
const MOST_ONE_SIDED = 2;
// An odd run or pair differs by at least this share. Ordinary noise moves a pair's ratio far less than a run.
const LEAST_ODD = { run: 0.15, pair: 0.02 };
// Waiting for a CPU must explain this much of an odd run's excess. A busy neighbour slows its work a little too.
const LEAST_EXPLAINED = 0.75;

export interface RunFigure {
  run: number;
  value: number;
  /** The key that the two runs of a pair share. */
  pair?: string;
  /** The part of `value` that was spent waiting for a CPU, if `value` is a time. */
  heldNs?: number;
}

export interface Fit extends Uncertainty {
  difference: number;
  isPaired: boolean;
  kept: Sides<RunFigure[]>;
  odd: Sides<RunFigure[]>;
}

/** Maps a run's value to a scale on which a difference is a relative change, such as the logarithm. */
export type Scale = (figure: RunFigure) => number;

const isOneSided = (odd: Sides<unknown[]>): boolean => Math.abs(odd.base.length - odd.new.length) > MOST_ONE_SIDED;

/** Extra work is not noise, so an odd run is left out only if waiting for a CPU explains its excess. */
function wasHeldUp({ value, heldNs = 0 }: RunFigure, side: RunFigure[]): boolean {
  const excess = value - medianOf(side.map((figure) => figure.value));
  return excess > 0 && heldNs - medianOf(side.map((figure) => figure.heldNs ?? 0)) >= LEAST_EXPLAINED * excess;
}

/** Undefined unless each side has two runs. */
export function fitSets(figures: Sides<RunFigure[]>, scale: Scale): Fit | undefined {
  if (SIDES.some((side) => figures[side].length < 2)) return undefined;
  const [base, next] = findOdd(
    SIDES.map((side) => figures[side].map(scale)),
    LEAST_ODD.run,
  );
  const found = mapSides({ base, new: next }, (indexes, side) =>
    indexes.map((index) => figures[side][index]).filter((figure) => wasHeldUp(figure, figures[side])),
  );
  const odd = isOneSided(found) ? { base: [], new: [] } : found;
  const kept = mapSides(figures, (own, side) => own.filter((figure) => !odd[side].includes(figure)));
  const samples = mapSides(kept, (own, side) => sampleWithout(own.map(scale), odd[side].map(scale)));
  const difference = samples.new.mean - samples.base.mean;
  return { difference, ...uncertaintyOf([samples.base, samples.new]), isPaired: false, kept, odd };
}

/** Undefined unless there are two pairs. */
export function fitPairs(figures: Sides<RunFigure[]>, scale: Scale): Fit | undefined {
  const partners = new Map(figures.base.map((figure) => [figure.pair, figure]));
  const pairs = figures.new.flatMap((figure): Sides<RunFigure>[] => {
    const base = figure.pair === undefined ? undefined : partners.get(figure.pair);
    return base ? [{ base, new: figure }] : [];
  });
  if (pairs.length < 2) return undefined;
  const differenceOf = (pair: Sides<RunFigure>): number => scale(pair.new) - scale(pair.base);
  const oddPairs = findOdd([pairs.map(differenceOf)], LEAST_ODD.pair)[0].map((index) => pairs[index]);
  // Of an odd pair, the odd run is the one that is less like the others of its side.
  const medians = mapSides(figures, (own) => medianOf(own.map(scale)));
  const found: Sides<RunFigure[]> = { base: [], new: [] };
  for (const pair of oddPairs) {
    const distances = mapSides(pair, (figure, side) => Math.abs(scale(figure) - medians[side]));
    const side = distances.base > distances.new ? 'base' : 'new';
    if (wasHeldUp(pair[side], figures[side])) found[side].push(pair[side]);
  }
  const leftOut = isOneSided(found)
    ? []
    : oddPairs.filter((pair) => SIDES.some((side) => found[side].includes(pair[side])));
  const kept = pairs.filter((pair) => !leftOut.includes(pair));
  const sample = sampleWithout(kept.map(differenceOf), leftOut.map(differenceOf));
  return {
    difference: sample.mean,
    ...uncertaintyOf([sample]),
    isPaired: true,
    kept: mapSides(figures, (_, side) => kept.map((pair) => pair[side])),
    odd: leftOut.length > 0 ? found : { base: [], new: [] },
  };
}
