// Ratios of counters: IPC, miss rates and misses per thousand instructions.
import type { Stats } from '../../base/stats.js';
import { Distribution } from '../stats/distribution.js';

const INSTRUCTIONS = [
  'instructions',
  'papi_tot_ins',
  'inst_retired',
  'inst_retired.any',
  'inst_retired:any',
  'inst_retired.any_p',
  'inst_retired:any_p',
  'retired_instructions',
  'instructions_retired',
  'instruction_retired',
  'ex_ret_instr',
];
const CYCLES = ['cycles', 'cpu-cycles', 'papi_tot_cyc', 'cpu_cycles'];

/** What can miss: the names of its misses, and of its accesses. */
const MISSES: Record<string, [misses: string[], accesses: string[]]> = {
  branch: [
    ['branch-misses', 'papi_br_msp'],
    ['branches', 'branch-instructions', 'papi_br_ins'],
  ],
  cache: [['cache-misses'], ['cache-references']],
  l1d: [
    ['l1-dcache-load-misses', 'papi_l1_dcm'],
    ['l1-dcache-loads', 'papi_l1_dca'],
  ],
  l1i: [['l1-icache-load-misses'], ['l1-icache-loads']],
  l2d: [['papi_l2_dcm'], []],
  l2i: [['papi_l2_icm'], []],
  llc: [['llc-load-misses'], ['llc-loads']],
  dtlb: [['dtlb-load-misses', 'papi_tlb_dm'], ['dtlb-loads']],
  itlb: [['itlb-load-misses', 'papi_tlb_im'], []],
};

type Formula = [name: string, above: string[], below: string[], scale: number];

const FORMULAS: Formula[] = [
  ['ipc', INSTRUCTIONS, CYCLES, 1],
  ...Object.entries(MISSES).flatMap(([unit, [misses, accesses]]): Formula[] => [
    [`${unit}-miss-rate`, misses, accesses, 1],
    [`${unit}-mpki`, misses, INSTRUCTIONS, 1000],
  ]),
];

export interface Derived {
  formula: string;
  /** The ratio of the totals, over the calls that have both counts. */
  overall: number;
  perCall: Stats;
  /** One of its counts is an estimate. */
  estimated: boolean;
}

/** `cpu/Instructions/u` is `instructions`, with the modifier `u`. */
function parseName(metric: string): { base: string; modifier: string } {
  const [, base = '', modifier = ''] =
    /^(?:\w+(?:\/|::))?(.*?)\/?(?:(?::|(?<=\/))([uk]|uk|ku))?$/s.exec(metric.toLowerCase()) ?? [];
  return { base, modifier: modifier.length === 1 ? modifier : '' };
}

export function countsInstructions(metric: string): boolean {
  return INSTRUCTIONS.includes(parseName(metric).base);
}

/** One way to get a ratio. The first that gives a value is used. */
interface Candidate {
  name: string;
  above: string;
  below: string;
  scale: number;
  sumAbove: number;
  sumBelow: number;
  ratios: Distribution;
}

function divide(candidate: Candidate, tops: Float64Array, bottoms: Float64Array): void {
  const ratios = new Float64Array(tops.length).fill(NaN);
  for (let row = 0; row < tops.length; row++) {
    if (Number.isNaN(tops[row] + bottoms[row])) continue;
    candidate.sumAbove += tops[row];
    candidate.sumBelow += bottoms[row];
    if (bottoms[row] > 0) ratios[row] = (candidate.scale * tops[row]) / bottoms[row];
  }
  candidate.ratios.add(ratios);
}

/** Each ratio whose two counts are among the metrics, and cover the same privilege levels. */
export class DerivedMetrics {
  readonly #candidates: Candidate[] = [];

  constructor(metrics: string[], mostHeld = Infinity, cpu = '') {
    // On AMD, dTLB-loads counts first-level misses, so nothing divided by it is a rate of loads.
    const parsed = metrics
      .map((metric) => ({ metric, ...parseName(metric) }))
      .filter(({ base }) => base !== 'dtlb-loads' || !cpu.includes('AMD'));
    for (const [name, aboveNames, belowNames, scale] of FORMULAS) {
      for (const above of parsed.filter(({ base }) => aboveNames.includes(base))) {
        const below = parsed.find(({ base, modifier }) => belowNames.includes(base) && modifier === above.modifier);
        if (!below) continue;
        this.#candidates.push({
          name: above.modifier ? `${name}:${above.modifier}` : name,
          above: above.metric,
          below: below.metric,
          scale,
          sumAbove: 0,
          sumBelow: 0,
          ratios: new Distribution(mostHeld),
        });
      }
    }
  }

  /** Takes some calls' columns, by metric. */
  add(values: Map<string, Float64Array>): void {
    for (const candidate of this.#candidates) {
      const [tops, bottoms] = [values.get(candidate.above), values.get(candidate.below)];
      if (tops && bottoms) divide(candidate, tops, bottoms);
    }
  }

  finish(estimates: string[]): Record<string, Derived> {
    const derived = new Map<string, Derived>();
    for (const { name, above, below, scale, sumAbove, sumBelow, ratios } of this.#candidates) {
      const perCall = ratios.finish();
      if (!perCall || derived.has(name)) continue;
      derived.set(name, {
        formula: `${scale === 1 ? '' : `${scale} × `}${above} / ${below}`,
        overall: (scale * sumAbove) / sumBelow,
        perCall,
        estimated: estimates.includes(above) || estimates.includes(below),
      });
    }
    return Object.fromEntries(derived);
  }
}
