import { addon, loadFailure } from './addon/load.js';
import { openCounters } from './counters/open-counters.js';

export interface Capability {
  available: boolean;
  /** The cause and the cure, when it is not available. */
  reason?: string;
}

export interface Capabilities {
  addon: Capability;
  threadNames: Capability;
  /** `attached` is true under a tool such as Nsight Systems. */
  nvtx: Capability & { attached: boolean };
  /** perf_event_open. Without it, CPU time, faults and switches come from clocks and getrusage. */
  perfEvents: Capability;
  hardwareCounters: Capability;
  /** Counting what the kernel does for a frame, as well as user space. */
  kernelCounts: Capability;
  /** Reading hardware counters by rdpmc or mrs, without a system call. */
  userSpaceReads: Capability;
}

const NO_NVTX =
  "the addon was built without the NVTX headers. Install the CUDA toolkit or conda-forge's cuda-nvtx-dev, or put nsys on PATH, then run `npm rebuild framescope --build-from-source`";

const NO_USER_READS =
  process.arch === 'arm64'
    ? 'read() is used, because mrs is forbidden or no faster. Run `sudo sysctl kernel.perf_user_access=1` (Linux 5.17 or later)'
    : 'read() is used, because rdpmc is no faster here, the CPU is hybrid, or /sys/bus/event_source/devices/cpu/rdpmc is 0';

function unless(reason: string | undefined): Capability {
  return reason ? { available: false, reason } : { available: true };
}

/** What works on this machine, found by trying it, and why the rest does not. */
export function capabilities(): Capabilities {
  const counters = openCounters(['alignment-faults', 'cpu-migrations', 'instructions']);
  counters.close();
  const { unavailable } = counters;
  return {
    addon: unless(loadFailure),
    threadNames: unless(loadFailure),
    nvtx: {
      ...unless(addon?.hasNvtx ? undefined : loadFailure || NO_NVTX),
      attached: addon?.isNvtxToolAttached() ?? false,
    },
    perfEvents: unless(unavailable['alignment-faults']),
    hardwareCounters: unless(unavailable.instructions),
    kernelCounts: unless(unavailable['cpu-migrations']),
    userSpaceReads: unless(counters.readsInUserSpace ? undefined : (unavailable.instructions ?? NO_USER_READS)),
  };
}
