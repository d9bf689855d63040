import { existsSync } from 'node:fs';
import { release } from 'node:os';
import { readSetting } from '../../base/files.js';
import { hasSeccompFilter } from '../../base/processes.js';
import { addon } from '../../runtime/addon/load.js';
import { capabilities, type Capabilities } from '../../runtime/capabilities.js';
import { thisMachine } from '../../runtime/counters/machine.js';
import { Counters, openCounters } from '../../runtime/counters/open-counters.js';
import { LIBPFM_FORBIDDEN, resolveEvent } from '../../runtime/counters/resolve.js';
import { paranoidLevel, versionOf } from '../launch/programs.js';
import { whyNcuCannotProfile, whyNsysCannotSample, whyPerfCannotSample } from '../profilers/trials.js';

export interface Check {
  name: string;
  ok: boolean;
  /** What was found; for a failure, its cause and its cure. */
  detail: string;
}

export interface Diagnosis {
  machine: { cpu: string; arch: string; kernel: string; node: string; paranoid: number | null };
  checks: Check[];
  capabilities: Capabilities;
}

function check(name: string, failure: string | undefined, describe: () => string): Check {
  return { name, ok: failure === undefined, detail: failure ?? describe() };
}

function countersThatFit(): string {
  const events = ['cycles', ...Array<string>(32).fill('instructions')].map((name) => resolveEvent(name));
  const counters = new Counters({ events, singleGroup: true }, 'self');
  counters.close();
  return `${counters.events.filter(({ source }) => source === 'perf').length} hardware counters run at once`;
}

function checkProcessScope(): Check {
  const counters = openCounters(['task-clock'], { threads: 'process' });
  counters.close();
  const [{ source, reason = '', approximate }] = counters.events;
  const failures = {
    perf: approximate,
    none: reason,
    // The CPU clock is the usual source. It has a reason only where perf_event_open is refused.
    clock: reason === '' ? undefined : `only CPU time, faults and switches are counted, because ${reason}`,
    getrusage: reason,
  };
  return check('process-scope', failures[source], () => "all threads' work is counted");
}

function checkContainer(): Check {
  const isContainer =
    existsSync('/.dockerenv') || existsSync('/run/.containerenv') || 'KUBERNETES_SERVICE_HOST' in process.env;
  const cores = addon?.cpuQuota('');
  const files = /^Max open files\s+(\S+)/m.exec(readSetting('/proc/self/limits') ?? '')?.[1] ?? 'an unknown number of';
  const throttled = `the CPU quota is ${cores} cores, and frames that meet it are paused, which a report shows as \`throttled\`. Pin cores instead: \`--cpuset-cpus\` in place of \`--cpus\``;
  return check('container', cores ? throttled : undefined, () =>
    [
      isContainer ? 'a container' : 'no container seen',
      hasSeccompFilter() ? 'a seccomp filter' : 'no seccomp filter',
      cores === undefined ? 'an unknown CPU quota' : 'no CPU quota',
      `${files} file descriptors`,
    ].join(', '),
  );
}

function whyNoVendorNames(can: Capabilities): string | undefined {
  const status = thisMachine.encodeVendorEvent('cycles')?.status;
  if (status === 'forbidden') return LIBPFM_FORBIDDEN;
  return status === 'no-library'
    ? "libpfm4 is not installed, so vendors' event names are unknown. Run `apt install libpfm4` or `dnf install libpfm`"
    : can.addon.reason;
}

/** Tries everything that framescope can use. */
export function diagnose(): Diagnosis {
  const can = capabilities();
  const paranoid = paranoidLevel() ?? null;
  const sampler = (tool: 'perf' | 'nsys'): string => `version ${versionOf(tool) ?? 'unknown'}, and it can sample`;
  return {
    machine: { cpu: thisMachine.cpu().name, arch: process.arch, kernel: release(), node: process.version, paranoid },
    checks: [
      check('addon', can.addon.reason, () => 'loaded'),
      check(
        'perf-events',
        can.perfEvents.reason,
        () => `perf_event_open works, at kernel.perf_event_paranoid ${paranoid ?? 'unknown'}`,
      ),
      check('kernel-counts', can.kernelCounts.reason, () => "the kernel's share of a frame is counted"),
      checkProcessScope(),
      check('pmu', can.hardwareCounters.reason, countersThatFit),
      check('user-space-reads', can.userSpaceReads.reason, () => 'hardware counters are read without a system call'),
      check('libpfm4', whyNoVendorNames(can), () => "vendors' event names are understood"),
      checkContainer(),
      check('nvtx', can.nvtx.reason, () => 'built in'),
      check('perf', whyPerfCannotSample(), () => sampler('perf')),
      check('nsys', whyNsysCannotSample(), () => sampler('nsys')),
      check(
        'ncu',
        whyNcuCannotProfile(),
        () => `version ${versionOf('ncu') ?? 'unknown'}, and a GPU driver is present`,
      ),
    ],
    capabilities: can,
  };
}
