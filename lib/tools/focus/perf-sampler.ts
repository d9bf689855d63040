import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { getOrAdd } from '../../base/collections.js';
import { FramescopeError } from '../../base/errors.js';
import { readSetting } from '../../base/files.js';
import { FOCUS_VARIABLES } from '../../protocol/focus-request.js';
import { capabilities } from '../../runtime/capabilities.js';
import { askOrFail, gist, inScratch, requireTool } from '../launch/programs.js';
import { runProgram } from '../launch/run-program.js';
import { shield } from '../launch/signals.js';
import { PERF_RECORD, perfOffers, whyPerfCannotSample } from '../profilers/trials.js';
import { OWN_THREAD, type ToolSample } from './import-samples.js';
import type { Sampler, SamplerChoice } from './sampler.js';
import type { Place } from './stored-code.js';

const HEADING = /^(.*?) +(\d+)\/(\d+) +(\d+)\.(\d{9}): *(.*)$/;
const FUNCTION = /^\s*([\da-f]+) (.*) \((.*?(?: \(deleted\))?)\)$/;

const dataPath = (folder: string, run: number): string => join(folder, run === 0 ? 'perf.data' : `run${run}.perf.data`);

/** Reads `perf script`, which prints a heading for each sample, and then its stack from the inside out. */
async function* samplesIn(path: string): AsyncGenerator<ToolSample> {
  const perf = spawn('perf', ['script', '-i', path, '--ns', '--no-inline', '-F', 'comm,pid,tid,time,ip,sym,dso'], {
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let complaints = '';
  perf.stderr.on('data', (text: Buffer) => (complaints += text.toString()));
  const closed = once(perf, 'close');
  const places = new Map<string, Place | undefined>();
  let sample: ToolSample | undefined;
  for await (const line of createInterface({ input: perf.stdout })) {
    const [heading = '', thread = '', pid, tid, seconds, ns, rest = line] =
      (line.startsWith('\t') ? null : HEADING.exec(line)) ?? [];
    if (heading) {
      if (sample) yield sample;
      sample =
        thread.trim() === OWN_THREAD
          ? undefined
          : { pid: Number(pid), tid: Number(tid), timeNs: Number(seconds) * 1e9 + Number(ns), stack: [] };
    }
    const place = getOrAdd(places, rest, () => {
      const found = FUNCTION.exec(rest);
      return found
        ? { address: Number.parseInt(found[1], 16), isInFile: true, symbol: found[2], module: found[3] }
        : undefined;
    });
    if (place) sample?.stack.unshift(place);
  }
  if (sample) yield sample;
  if ((await closed)[0] !== 0)
    throw new FramescopeError('tool-failed', `perf script cannot read ${path}: ${gist(complaints)}.`);
}

export function perfSampler({ frequency: wanted, event: named, extra }: SamplerChoice): Sampler {
  const event = named ?? (capabilities().hardwareCounters.available ? 'cycles' : 'cpu-clock');
  const frequency = Math.min(wanted, Number(readSetting('/proc/sys/kernel/perf_event_max_sample_rate') ?? Infinity));
  const options = ['-g', '-e', event, '-F', String(frequency), '--clockid', 'monotonic', ...extra];
  requireTool(whyPerfCannotSample(options));
  if (!perfOffers('record', 'fifo:'))
    requireTool('This perf lacks `--control fifo:`, which focus needs. Install perf 5.10 or later, or use --tool nsys');
  return {
    tool: 'perf',
    event,
    frequency,
    mostOrdinaryFrames: 500,
    launch: (command, { env, stdoutToStderr }, { directory }, run) =>
      // Not in the output folder: a comma in its name would split the pair, and some file systems have no FIFOs.
      inScratch((scratch) => {
        const fifos = ['control', 'ack'].map((name) => join(scratch, name));
        askOrFail(['mkfifo', ...fifos]);
        const control = ['--delay=-1', `--control=fifo:${fifos.join()}`];
        const perf = [
          ...PERF_RECORD,
          '--quiet',
          ...options,
          ...control,
          '-o',
          dataPath(directory, run),
          '--',
          ...shield(),
        ];
        return runProgram([...perf, ...command], {
          env: { ...env, [FOCUS_VARIABLES.control]: fifos.join() },
          stdoutToStderr,
        });
      }),
    samplesOf: (folder, run) => samplesIn(dataPath(folder, run)),
  };
}
