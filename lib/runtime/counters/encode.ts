// Turns an event of each kind into the counters to open, on every kind of core.
import type { Counter, EventSpec } from '../../protocol/events.js';
import { findGenericEvent, type GenericEvent, PERF_TYPE } from '../../protocol/generic-events.js';
import type { Machine } from './machine.js';
import { eventNamesOf, type Pmu, termsOfEvent } from './pmus.js';
import { type Preset, recipeOf } from './presets.js';
import { encodeTerms } from './terms.js';

export type Encoded = Omit<EventSpec, 'name'>;

/** Used where sysfs lists no core, so that the open is still tried and the kernel says why it fails. */
const UNLISTED_CORE: Pmu = { name: 'cpu', type: PERF_TYPE.raw, isCore: true, folder: '/nonexistent' };

export function coresOf(machine: Machine): Pmu[] {
  const cores = machine.pmus().filter(({ isCore }) => isCore);
  return cores.length > 0 ? cores : [UNLISTED_CORE];
}

export function unavailable(reason: string): Encoded {
  return { countersByCore: [], unavailable: reason };
}

// Arm's common codes, which its driver gives the generic events.
const ARM_CODES: Partial<Record<string, number>> = {
  cycles: 0x11,
  instructions: 0x08,
  'cache-references': 0x04,
  'cache-misses': 0x03,
  branches: 0x21,
  'branch-misses': 0x10,
  'bus-cycles': 0x1d,
  'stalled-cycles-frontend': 0x23,
  'stalled-cycles-backend': 0x24,
  'L1-dcache-loads': 0x04,
  'L1-dcache-load-misses': 0x03,
  'L1-icache-loads': 0x14,
  'L1-icache-load-misses': 0x01,
  'LLC-loads': 0x36,
  'LLC-load-misses': 0x37,
  'dTLB-loads': 0x25,
  'dTLB-load-misses': 0x05,
  'iTLB-loads': 0x26,
  'iTLB-load-misses': 0x02,
  'branch-loads': 0x12,
  'branch-load-misses': 0x10,
};

function genericCounter({ name, type, config }: GenericEvent, core: Pmu, isHybrid: boolean): Counter {
  if (!isHybrid) return { type, config: BigInt(config) };
  // In Linux 6.1, Arm's driver refuses a generic event that names a kind of core.
  const code = core.name.startsWith('armv') ? ARM_CODES[name] : undefined;
  return code === undefined
    ? { type, config: BigInt(config) | (BigInt(core.type) << 32n) }
    : { type: core.type, config: BigInt(code) };
}

export function encodeGeneric(event: GenericEvent, machine: Machine): Encoded {
  const { type, config, fallback, needsKernel, neverZero } = event;
  if (type === PERF_TYPE.software)
    return { countersByCore: [[{ type, config: BigInt(config) }]], fallback, needsKernel };
  const cores = coresOf(machine);
  const counters = cores.map((core) => [genericCounter(event, core, cores.length > 1)]);
  const isMisnamed = event.name === 'dTLB-loads' && machine.cpu().vendor === 'amd';
  return {
    ...encodeOnCores(cores, counters, machine),
    neverZero,
    ...(isMisnamed && { approximate: 'on AMD it counts the misses of the first-level TLB, and not loads' }),
  };
}

/** Arm's PMUs open any code and read 0 for one that they lack, but sysfs lists the common ones that they have. */
function isLacking(core: Pmu, code: bigint): boolean {
  const isCommon = core.name.startsWith('armv') && (code & ~0x403fn) === 0n;
  const names = isCommon ? eventNamesOf(core) : [];
  return (
    names.length > 0 &&
    !names.some((name) => Number(/event=(\w+)/.exec(termsOfEvent(core, name) ?? '')?.[1]) === Number(code))
  );
}

/** Intel's top-down metrics are shares of the `slots` event, and open only in a group that it leads. */
function withSlots(counters: Counter[], core: Pmu, machine: Machine): Counter[] {
  const isMetric = ({ type, config }: Counter): boolean => type === core.type && (config & ~0x0f00n) === 0x8000n;
  return machine.cpu().vendor === 'intel' && termsOfEvent(core, 'slots') && counters.some(isMetric)
    ? [{ ...encodeTerms(core, 'slots'), weight: 0, leads: true }, ...counters]
    : counters;
}

/** `countersByCore` is in the order of `cores`. */
export function encodeOnCores(cores: Pmu[], countersByCore: Counter[][], machine: Machine): Encoded {
  for (const [index, core] of cores.entries()) {
    const lacking = countersByCore[index].find(({ type, config }) => type >= PERF_TYPE.raw && isLacking(core, config));
    if (lacking)
      return unavailable(
        `${core.name} does not implement event 0x${lacking.config.toString(16)}, and would read 0 for it`,
      );
  }
  // The addon tells by the prefix `cpu_` that a group counts on only one kind of core.
  const pmu = cores.length === coresOf(machine).length ? 'cpu' : `cpu_${cores[0].name}`;
  const led = countersByCore.map((counters, index) => withSlots(counters, cores[index], machine));
  // Events that share a leader make a group of their own.
  return { pmu: led.flat().some(({ leads }) => leads) ? `${pmu}/slots` : pmu, countersByCore: led };
}

export function encodeRaw(config: bigint, machine: Machine): Encoded {
  const cores = coresOf(machine);
  return encodeOnCores(
    cores,
    cores.map(({ type }) => [{ type, config }]),
    machine,
  );
}

export function encodePreset(preset: Preset, machine: Machine): Encoded {
  const cores = coresOf(machine);
  const countersByCore: Counter[][] = [];
  let approximate: string | undefined;
  let neverZero = false;
  for (const core of cores) {
    const recipe = recipeOf(preset, machine.cpu(), core.name);
    if ('unavailable' in recipe) return unavailable(recipe.unavailable);
    approximate ??= recipe.approximate;
    const generic = 'generic' in recipe ? findGenericEvent(recipe.generic) : undefined;
    neverZero ||= generic?.neverZero ?? false;
    const codes = 'raw' in recipe ? recipe.raw : [];
    countersByCore.push(
      generic
        ? [genericCounter(generic, core, cores.length > 1)]
        : codes.map((code) => ({ type: core.type, config: BigInt(Math.abs(code)), weight: Math.sign(code) })),
    );
  }
  return { ...encodeOnCores(cores, countersByCore, machine), approximate, neverZero };
}
