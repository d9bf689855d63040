// Ratios of counters: IPC, miss rates and misses per thousand instructions.
import { type Stats, statsOf } from '../base/stats.js';
import type { JoinedRun } from './passes.js';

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

function divide(
  runs: JoinedRun[],
  above: string,
  below: string,
  scale: number,
): Pick<Derived, 'overall' | 'perCall'> | undefined {
  let [sumAbove, sumBelow] = [0, 0];
  const ratios = runs.flatMap(({ values }) => {
    const [tops, bottoms] = [values.get(above), values.get(below)];
    if (!tops || !bottoms) return [];
    return tops.map((top, row) => {
      if (Number.isNaN(top + bottoms[row])) return NaN;
      sumAbove += top;
      sumBelow += bottoms[row];
      return bottoms[row] > 0 ? (scale * top) / bottoms[row] : NaN;
    });
  });
  const perCall = statsOf(...ratios);
  return perCall ? { overall: (scale * sumAbove) / sumBelow, perCall } : undefined;
}

/** Each ratio whose two counts are among `metrics`, and cover the same privilege levels. */
export function deriveMetrics(runs: JoinedRun[], metrics: string[], estimates: string[]): Record<string, Derived> {
  const parsed = metrics.map((metric) => ({ metric, ...parseName(metric) }));
  const derived = new Map<string, Derived>();
  for (const [name, aboveNames, belowNames, scale] of FORMULAS) {
    for (const above of parsed.filter(({ base }) => aboveNames.includes(base))) {
      const below = parsed.find(({ base, modifier }) => belowNames.includes(base) && modifier === above.modifier);
      const key = above.modifier ? `${name}:${above.modifier}` : name;
      const ratio = below && !derived.has(key) && divide(runs, above.metric, below.metric, scale);
      if (!ratio) continue;
      const formula = `${scale === 1 ? '' : `${scale} × `}${above.metric} / ${below.metric}`;
      derived.set(key, {
        formula,
        ...ratio,
        estimated: estimates.includes(above.metric) || estimates.includes(below.metric),
      });
    }
  }
  return Object.fromEntries(derived);
}
