// From a name as people type it to what the addon opens.
import { shown, suggestion } from '../../base/checks.js';
import { FramescopeError } from '../../base/errors.js';
import type { Counter, EventSpec } from '../../protocol/events.js';
import { findGenericEvent, GENERIC_EVENTS, PERF_TYPE } from '../../protocol/generic-events.js';
import { coresOf, type Encoded, encodeGeneric, encodeOnCores, encodePreset, encodeRaw, unavailable } from './encode.js';
import { type Machine, thisMachine } from './machine.js';
import { eventNamesOf, scaleOfEvent, termsOfEvent } from './pmus.js';
import { findPreset, PRESETS } from './presets.js';
import { encodeTerms } from './terms.js';

export const LIBPFM_FORBIDDEN =
  "vendors' event names need libpfm4, which calls perf_event_open. A seccomp filter forbids that";
const INSTALL_LIBPFM = "vendors' event names need libpfm4. Install it (`apt install libpfm4`), or give the raw code";

function unknown(name: string, detail: string): FramescopeError {
  return new FramescopeError('unknown-event', `There is no event ${shown(name)}. ${detail.trim()}`);
}

function encodeCounter(counter: Counter, machine: Machine): Encoded {
  // A generic event under another name still needs that event's checks and fallbacks.
  const generic = GENERIC_EVENTS.find(({ type, config }) => type === counter.type && BigInt(config) === counter.config);
  if (generic) return restricted(encodeGeneric(generic, machine), !counter.excludeUser, !counter.excludeKernel);
  const pmu = machine.pmus().find(({ type }) => type === counter.type);
  if (pmu?.isCore) return encodeOnCores([pmu], [[counter]], machine);
  return { pmu: counter.type === PERF_TYPE.software ? undefined : (pmu?.name ?? 'cpu'), countersByCore: [[counter]] };
}

function encodePmuEvent(name: string, pmuName: string, terms: string, machine: Machine): Encoded {
  // `cpu` stands for the cores, whatever the kernel calls them.
  const named = machine.pmus().filter((pmu) => pmu.name === pmuName || (pmuName === 'cpu' && pmu.isCore));
  if (named.length === 0) {
    const known = machine.pmus().map((pmu) => pmu.name);
    return unavailable(
      `this machine has no PMU named ${pmuName}${known.length > 0 ? `, only ${known.join(', ')}` : ''}`,
    );
  }
  try {
    const scales = named.map((pmu) =>
      terms.split(',').reduce((scale, term) => scale * scaleOfEvent(pmu, term.trim()), 1),
    );
    // Counts are whole numbers, so a scale to joules or MiB is left to the user.
    const fraction = scales.find((scale) => !Number.isInteger(scale));
    const counters = named.map((pmu, index) => ({ ...encodeTerms(pmu, terms), weight: fraction ? 1 : scales[index] }));
    return {
      ...(named.length === 1
        ? encodeCounter(counters[0], machine)
        : encodeOnCores(
            named,
            counters.map((counter) => [counter]),
            machine,
          )),
      ...(fraction && { approximate: `it is the raw count, which perf multiplies by ${fraction}` }),
    };
  } catch (error) {
    throw error instanceof SyntaxError ? unknown(name, error.message) : error;
  }
}

function encodeVendorName(name: string, machine: Machine): Encoded {
  // libpfm4 stops at a comma, and would take a list for its first name.
  const mayBeVendors = /^[\w.:=-]+$/.test(name) && !/^papi_/i.test(name);
  const encoding = mayBeVendors ? machine.encodeVendorEvent(name) : undefined;
  if (encoding?.status === 'encoded') return encodeCounter(encoding.counter, machine);
  if (encoding?.status === 'malformed') throw unknown(name, `libpfm4 says: ${encoding.cause}.`);
  // A name of this shape may be right on another CPU, and the program should run on both.
  if (mayBeVendors && (/^\w+_\w+[.:]\w|^\w+::\w|^[A-Z\d]+[.:]\w/.test(name) || (!encoding && name.includes('_')))) {
    if (encoding?.status === 'forbidden') return unavailable(LIBPFM_FORBIDDEN);
    return unavailable(
      encoding?.status === 'unknown' ? `libpfm4 knows no such event on ${machine.cpu().name}` : INSTALL_LIBPFM,
    );
  }
  const known = [
    ...GENERIC_EVENTS.flatMap((event) => [event.name, ...event.aliases]),
    ...Object.keys(PRESETS),
    ...coresOf(machine).flatMap(eventNamesOf),
  ];
  throw unknown(
    name,
    `${suggestion(name, known)}${encoding?.status === 'no-library' ? ` Note that ${INSTALL_LIBPFM}.` : ''}`,
  );
}

function encode(name: string, machine: Machine): Encoded {
  const generic = findGenericEvent(name);
  if (generic) return encodeGeneric(generic, machine);
  const preset = findPreset(name);
  if (preset) return encodePreset(preset, machine);
  const raw = /^r(?:0x)?([\da-f]{1,16})$/i.exec(name);
  if (raw) return encodeRaw(BigInt(`0x${raw[1]}`), machine);
  const onPmu = /^([\w.-]+)\/([^/]+)\/$/.exec(name);
  if (onPmu) return encodePmuEvent(name, onPmu[1], onPmu[2], machine);
  if (coresOf(machine).every((core) => termsOfEvent(core, name))) return encodePmuEvent(name, 'cpu', name, machine);
  return encodeVendorName(name, machine);
}

function restricted(event: Encoded, inUser: boolean, inKernel: boolean): Encoded {
  if ((inUser && inKernel) || event.unavailable) return event;
  if (event.needsKernel && !inKernel)
    return unavailable('it happens in the kernel, so in user space alone it would be a false 0. Leave out :u');
  if (event.fallback === 'cpu-time') return { ...event, approximate: 'the clock counts user and kernel time alike' };
  return {
    ...event,
    countersByCore: event.countersByCore.map((counters) =>
      counters.map((counter) => ({ ...counter, excludeUser: !inUser, excludeKernel: !inKernel })),
    ),
    // getrusage cannot tell user space from the kernel.
    fallback: event.needsKernel ? event.fallback : undefined,
    neverZero: inUser && event.neverZero,
  };
}

/** Throws `unknown-event` for a name that is wrong on any machine. One that is only absent here is unavailable. */
export function resolveEvent(name: string, machine: Machine = thisMachine): EventSpec {
  const [, base = name, modifiers = 'uk'] = /^(.+?)(?::|(?<=\/))(u|k|uk|ku)$/.exec(name) ?? [];
  const stem = base.split(':')[0];
  if (stem !== base && (findGenericEvent(stem) ?? findPreset(stem)))
    throw unknown(name, 'The modifiers are :u for user space, and :k for the kernel.');
  return { name, ...restricted(encode(base, machine), modifiers.includes('u'), modifiers.includes('k')) };
}
