// PAPI's presets on each family of CPUs. An exact one counts what PAPI does, where PAPI defines it.
// docs/counters.md has the same table, with the vendors' names and what has been tried.
import type { Cpu } from './cpu.js';

/** A generic event's name, or raw codes to add up. A negative code is subtracted. */
export type Recipe =
  { generic: string; approximate?: string } | { raw: number[]; approximate?: string } | { unavailable: string };

export const PRESETS = {
  PAPI_TOT_INS: 'instructions',
  PAPI_TOT_CYC: 'cycles',
  PAPI_VEC_INS: 'vector instructions',
  PAPI_BR_INS: 'branches',
  PAPI_BR_MSP: 'mispredicted conditional branches',
  PAPI_BR_NTK: 'conditional branches not taken',
  PAPI_L1_DCM: 'level 1 data cache misses',
  PAPI_L1_DCA: 'level 1 data cache accesses',
  PAPI_L2_DCM: 'level 2 data cache misses',
  PAPI_L2_ICM: 'level 2 instruction cache misses',
  PAPI_TLB_DM: 'data TLB misses',
  PAPI_TLB_IM: 'instruction TLB misses',
} as const;
export type Preset = keyof typeof PRESETS;
type Recipes = Partial<Record<Preset, Recipe>>;

const raw = (...codes: number[]): Recipe => ({ raw: codes });
const near = (approximate: string, ...codes: number[]): Recipe => ({ raw: codes, approximate });

const ALL_BRANCHES = 'it counts all mispredicted branches, not only conditional ones';
const ANY_CPU: Recipes = {
  PAPI_TOT_INS: { generic: 'instructions' },
  PAPI_TOT_CYC: { generic: 'cycles' },
  PAPI_BR_INS: { generic: 'branches' },
  PAPI_BR_MSP: { generic: 'branch-misses', approximate: ALL_BRANCHES },
  PAPI_L1_DCM: { generic: 'L1-dcache-load-misses', approximate: 'it may count loads only' },
  PAPI_L1_DCA: { generic: 'L1-dcache-loads', approximate: 'it may count loads only' },
  PAPI_TLB_DM: {
    generic: 'dTLB-load-misses',
    approximate: 'it may count loads only, and the level of the TLB differs by CPU',
  },
  PAPI_TLB_IM: { generic: 'iTLB-load-misses', approximate: 'the level of the TLB differs by CPU' },
};

const SPECULATED = 'it counts speculated operations too';
const NEOVERSE: Recipes = {
  PAPI_VEC_INS: near(SPECULATED, 0x8005, 0x8006),
  PAPI_BR_INS: raw(0x21),
  PAPI_BR_MSP: near(ALL_BRANCHES, 0x22),
  PAPI_BR_NTK: { unavailable: 'this Neoverse core has no event for branches that are not taken' },
  PAPI_L1_DCM: raw(0x03),
  PAPI_L1_DCA: raw(0x04),
  PAPI_L2_DCM: near('the level 2 cache is unified, and its refills include instructions', 0x17),
  PAPI_L2_ICM: {
    unavailable: 'this Neoverse core does not count instruction misses of its unified level 2 cache apart',
  },
  PAPI_TLB_DM: raw(0x2d),
  PAPI_TLB_IM: raw(0x35),
};

const SKYLAKE: Recipes = {
  PAPI_VEC_INS: near('Intel counts floating-point vectors only, and a fused multiply-add twice', 0xfcc7),
  PAPI_BR_NTK: raw(0x10c4),
  PAPI_L1_DCM: raw(0x0151),
  PAPI_L1_DCA: near('it counts instructions that access memory, not their accesses', 0x83d0),
  PAPI_L2_DCM: raw(0x4f2e, -0x2424),
  PAPI_L2_ICM: raw(0x2424),
  PAPI_TLB_DM: raw(0x0108, 0x0149),
  PAPI_TLB_IM: raw(0x0185),
};
const ICE_LAKE: Recipes = { ...SKYLAKE, PAPI_TLB_DM: raw(0x0e08, 0x0e49), PAPI_TLB_IM: raw(0x0e85) };
const GOLDEN_COVE: Recipes = {
  ...SKYLAKE,
  PAPI_L2_DCM: raw(0x0821),
  PAPI_TLB_DM: raw(0x0e12, 0x0e13),
  PAPI_TLB_IM: raw(0x0e11),
};

const NOT_ON_E_CORES: Recipe = {
  unavailable:
    "framescope knows no such event for Intel's efficiency cores, and a count from only some cores would be false",
};
const GRACEMONT: Recipes = {
  PAPI_VEC_INS: NOT_ON_E_CORES,
  PAPI_BR_NTK: raw(0x7ec4, -0xfec4),
  PAPI_L2_DCM: NOT_ON_E_CORES,
  PAPI_L2_ICM: NOT_ON_E_CORES,
  PAPI_TLB_DM: raw(0x0e08, 0x0e49),
  PAPI_TLB_IM: raw(0x0e85),
};

const ZEN: Recipes = {
  PAPI_VEC_INS: near('it counts all SSE and AVX instructions, scalar ones too', 0x04cb),
  PAPI_BR_NTK: raw(0xc2, -0xc4),
  PAPI_L1_DCM: near('it counts data requests to the level 2 cache, prefetches too', 0xe060),
  PAPI_L1_DCA: near(SPECULATED, 0x0729),
  PAPI_L2_DCM: raw(0x0864),
  PAPI_L2_ICM: raw(0x0164),
  PAPI_TLB_DM: raw(0xff45),
  PAPI_TLB_IM: raw(0x84, 0x0f85),
};

const INTEL_MODELS: [models: number[], recipes: Recipes][] = [
  // Skylake to Comet Lake, with Cascade Lake.
  [[0x4e, 0x55, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6], SKYLAKE],
  // Ice, Tiger and Rocket Lake.
  [[0x6a, 0x6c, 0x7d, 0x7e, 0x8c, 0x8d, 0xa7], ICE_LAKE],
  // Sapphire, Emerald and Granite Rapids, and the performance cores of Alder, Raptor and Meteor Lake.
  [[0x8f, 0xcf, 0xad, 0xae, 0x97, 0x9a, 0xb7, 0xba, 0xbf, 0xaa, 0xac, 0xb5], GOLDEN_COVE],
  // Alder Lake-N and Sierra Forest.
  [[0xbe, 0xaf], GRACEMONT],
];

function recipesOf({ vendor, family, model, name }: Cpu, pmuName: string): Recipes | undefined {
  if (name === 'Neoverse N1') return { ...NEOVERSE, PAPI_VEC_INS: near(SPECULATED, 0x74) };
  if (name === 'Neoverse V2') return { ...NEOVERSE, PAPI_TLB_IM: raw(0x02) };
  if (name.startsWith('Neoverse')) return NEOVERSE;
  if (vendor === 'amd' && family === 0x17 && model >= 0x30) return { ...ZEN, PAPI_TLB_IM: raw(0x84, 0x0785) };
  // Zen 3 and 4, then Zen 5.
  if (vendor === 'amd' && (family === 0x19 || (family === 0x1a && model < 0x80 && model >> 4 !== 5))) return ZEN;
  if (vendor !== 'intel' || family !== 6) return undefined;
  const recipes = INTEL_MODELS.find(([models]) => models.includes(model))?.[1];
  return recipes && pmuName === 'cpu_atom' ? GRACEMONT : recipes;
}

export function findPreset(name: string): Preset | undefined {
  const upper = name.toUpperCase();
  return Object.hasOwn(PRESETS, upper) ? (upper as Preset) : undefined;
}

/** How to count a preset on one kind of core. */
export function recipeOf(preset: Preset, cpu: Cpu, pmuName: string): Recipe {
  return (
    recipesOf(cpu, pmuName)?.[preset] ??
    ANY_CPU[preset] ?? {
      unavailable: `framescope knows no event for it on ${cpu.name}. Give the vendor's name for it, or its raw code`,
    }
  );
}
