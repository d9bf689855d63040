// How busy a process's CPUs, pool and event loop were, from one look to the next.
import { partitionPoint } from '../base/collections.js';
import type { LoadFigure } from '../protocol/format.js';

/** Each figure's mean over a stretch: a number of cores or jobs, or a share of the time. One that is unknown is absent. */
export type Load = Partial<Record<keyof typeof LoadFigure, number>>;

export interface LoadLook {
  fromNs: number;
  untilNs: number;
  load: Load;
}

// Past this many looks, neighbours are joined.
const MOST_LOOKS = 4096;

/** Of the looks that reach into a stretch, by the time that each has inside it. */
function meanLoad(looks: LoadLook[], fromNs: number, untilNs: number): Load {
  const sums = new Map<string, [sum: number, ns: number]>();
  for (const look of looks) {
    const insideNs = Math.min(untilNs, look.untilNs) - Math.max(fromNs, look.fromNs);
    for (const [figure, value] of insideNs > 0 ? Object.entries(look.load) : []) {
      const [sum, ns] = sums.get(figure) ?? [0, 0];
      sums.set(figure, [sum + value * insideNs, ns + insideNs]);
    }
  }
  return Object.fromEntries(Array.from(sums, ([figure, [sum, ns]]) => [figure, sum / ns]));
}

function joined(first: LoadLook, second: LoadLook = first): LoadLook {
  const [{ fromNs }, { untilNs }] = [first, second];
  return { fromNs, untilNs, load: meanLoad([first, second], fromNs, untilNs) };
}

export class LoadHistory {
  looks: LoadLook[] = [];
  #leastNs = 0;

  /** They come in order. */
  add(look: LoadLook): void {
    const { looks } = this;
    const last = looks.at(-1);
    if (last?.untilNs === look.fromNs && look.untilNs - last.fromNs <= this.#leastNs)
      looks[looks.length - 1] = joined(last, look);
    else if (looks.push(look) >= MOST_LOOKS) this.#halve();
  }

  #halve(): void {
    this.looks = this.looks.flatMap((look, index, all) => (index % 2 === 0 ? joined(look, all.at(index + 1)) : []));
    this.#leastNs = Math.min(...this.looks.map(({ fromNs, untilNs }) => untilNs - fromNs));
  }

  during(fromNs: number, untilNs: number): Load {
    const { looks } = this;
    const first = partitionPoint(looks.length, (index) => looks[index].untilNs <= fromNs);
    const end = partitionPoint(looks.length, (index) => looks[index].fromNs < untilNs);
    return meanLoad(looks.slice(first, end), fromNs, untilNs);
  }
}
