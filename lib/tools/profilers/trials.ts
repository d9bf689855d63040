// Tries each profiler for real. A trial gives the cause and the cure, or nothing if it works.
import { existsSync } from 'node:fs';
import { capabilities } from '../../runtime/capabilities.js';
import { ask, askInScratch, gist, whyMissing } from '../launch/programs.js';

/** Without these, perf copies every binary into the home folder, and takes a second longer to stop. */
export const PERF_RECORD = ['perf', 'record', '--no-buildid', '--no-buildid-cache', '--no-bpf-event'];

/** Why a tool was refused. The kernel's reason says more than the tool's own words, so it comes first. */
export function whyRefused(tool: string, said: string): string {
  const { addon, perfEvents } = capabilities();
  return `${tool} does not work here: ${addon.available && perfEvents.reason ? perfEvents.reason : gist(said)}`;
}

/** Distributions port options to older versions, so perf's own help is asked. */
export function perfOffers(command: 'record' | 'stat', option: string): boolean {
  return ask(['perf', command, '-h']).text.includes(option);
}

export function whyPerfCannotSample(options = ['-e', 'cpu-clock']): string | undefined {
  const missing = whyMissing('perf');
  if (missing) return missing;
  const { ok, text } = askInScratch([...PERF_RECORD, ...options, '--', 'true']);
  return ok ? undefined : whyRefused('perf', text);
}

export function whyNsysCannotSample(): string | undefined {
  const missing = whyMissing('nsys');
  if (missing) return missing;
  const { text } = ask(['nsys', 'status', '--environment']);
  const isAllowed = /(CPU Profiling Environment \(process-tree\)|Sampling Environment): OK/.test(text);
  return isAllowed
    ? undefined
    : whyRefused(
        'nsys',
        text
          .split('\n')
          .filter((line) => /fail|error/i.test(line))
          .join('; ') || text,
      );
}

export function whyNcuCannotProfile(): string | undefined {
  const hasDriver = existsSync('/dev/nvidiactl') || existsSync('/dev/dxg');
  return (
    whyMissing('ncu') ??
    (hasDriver
      ? undefined
      : 'ncu profiles GPU kernels, and this machine has no NVIDIA GPU or driver. Install the driver, or in Docker add `--gpus all`')
  );
}
