// Turns an event of each kind into the counters to open, on every kind of core.
import type { Counter, EventSpec } from '../../protocol/events.js';
import { findGenericEvent, type GenericEvent, PERF_TYPE } from '../../protocol/generic-events.js';
import type { Machine } from './machine.js';
import { eventNamesOf, type Pmu, termsOfEvent } from './pmus.js';
import { type Preset, recipeOf } from './presets.js';

export type Encoded = Omit<EventSpec, 'name'>;

/** Stands in where sysfs lists no core, so that the kernel gives the reason. */
const UNLISTED_CORE: Pmu = { name: 'cpu', type: PERF_TYPE.raw, isCore: true, folder: '/nonexistent' };

export function coresOf(machine: Machine): Pmu[] {
  const cores = machine.pmus().filter(({ isCore }) => isCore);
  return cores.length > 0 ? cores : [UNLISTED_CORE];
}

export function unavailable(reason: string): Encoded {
  return { countersByCore: [], unavailable: reason };
}

function genericCounter({ type, config }: GenericEvent, core: Pmu, isHybrid: boolean): Counter {
  return { type, config: BigInt(config) | (isHybrid ? BigInt(core.type) << 32n : 0n) };
}

export function encodeGeneric(event: GenericEvent, machine: Machine): Encoded {
  const { type, config, fallback, needsKernel, neverZero } = event;
  if (type === PERF_TYPE.software)
    return { countersByCore: [[{ type, config: BigInt(config) }]], fallback, needsKernel };
  const cores = coresOf(machine);
  return {
    pmu: 'cpu',
    countersByCore: cores.map((core) => [genericCounter(event, core, cores.length > 1)]),
    neverZero,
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

/** `countersByCore` is in the order of `cores`. */
export function encodeOnCores(cores: Pmu[], countersByCore: Counter[][], machine: Machine): Encoded {
  for (const [index, core] of cores.entries()) {
    const lacking = countersByCore[index].find(({ type, config }) => type >= PERF_TYPE.raw && isLacking(core, config));
    if (lacking)
      return unavailable(
        `${core.name} does not implement event 0x${lacking.config.toString(16)}, and would read 0 for it`,
      );
  }
  // The native side knows a group for one kind of core alone by this prefix.
  const pmu = cores.length === coresOf(machine).length ? 'cpu' : `cpu_${cores[0].name}`;
  return { pmu, countersByCore };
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
        : codes.map((code) => ({ type: core.type, config: BigInt(Math.abs(code)), subtract: code < 0 })),
    );
  }
  return { ...encodeOnCores(cores, countersByCore, machine), approximate, neverZero };
}
