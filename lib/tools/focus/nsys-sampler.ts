import { basename, join } from 'node:path';
import { invalid } from '../../base/checks.js';
import { getOrAdd } from '../../base/collections.js';
import { FramescopeError } from '../../base/errors.js';
import { filesIn } from '../../base/files.js';
import { FOCUS_VARIABLES } from '../../protocol/focus-request.js';
import { capabilities } from '../../runtime/capabilities.js';
import { requireTool } from '../launch/programs.js';
import { runProgram } from '../launch/run-program.js';
import { literalOutput, type Query, queryReport } from '../profilers/nsys-report.js';
import { nearestAllowed, nsysOffers, nsysOptions } from '../profilers/nsys.js';
import { whyNsysCannotSample } from '../profilers/trials.js';
import { OWN_THREAD, type ToolSample } from './import-samples.js';
import type { Sampler, SamplerChoice } from './sampler.js';
import type { Place } from './stored-code.js';

const FREQUENCIES = { least: 100, most: 8000 };

/** `stack` has the ids of each function's symbol and module. */
type StackRow = Omit<ToolSample, 'stack'> & { stack: string | null };

// A global thread id holds the process's id above the thread's, in 24 bits each. A stack comes as one
// text, because a row for each of its functions takes several times as long to fetch.
const STACKS = `
  select sample.start * 1.0 as timeNs, (sample.globalTid >> 24) & 16777215 as pid, sample.globalTid & 16777215 as tid,
    (select group_concat(symbol || ' ' || module, ',' order by stackDepth desc)
     from SAMPLING_CALLCHAINS as frame where frame.id = sample.id and specialEntry is not 1) as stack
  from COMPOSITE_EVENTS as sample where sample.cpuCycles = 1`;
const CLOCK_OFFSET = `
  select (int64Value - start) * 1.0 as offsetNs from NVTX_EVENTS join StringIds on StringIds.id = textId where value = 'monotonic-clock'`;
const OWN_THREADS = `select globalTid & 16777215 as tid from ThreadNames join StringIds on StringIds.id = nameId where value = '${OWN_THREAD}'`;

function samplesIn(query: Query): ToolSample[] {
  const offsetNs = query<{ offsetNs: number }>(['NVTX_EVENTS'], CLOCK_OFFSET).at(0)?.offsetNs ?? NaN;
  const own = new Set(query<{ tid: number }>(['ThreadNames'], OWN_THREADS).map(({ tid }) => tid));
  const strings = query<{ id: number; value: string }>(['StringIds'], 'select id, value from StringIds');
  const texts = new Map(strings.map(({ id, value }) => [id, value]));
  const places = new Map<string, Place>();
  const placeOf = (ids: string): Place =>
    getOrAdd(places, ids, () => {
      const [symbol, module] = ids.split(' ').map((id) => texts.get(Number(id)) ?? '');
      // A function that nsys cannot name has its address as its symbol.
      return { address: Number(symbol), symbol, module };
    });
  return query<StackRow>(['COMPOSITE_EVENTS', 'SAMPLING_CALLCHAINS'], STACKS).flatMap(({ pid, tid, timeNs, stack }) =>
    stack === null || own.has(tid) ? [] : { pid, tid, timeNs: timeNs + offsetNs, stack: stack.split(',').map(placeOf) },
  );
}

export function nsysSampler({ frequency: wanted, event, extra }: SamplerChoice): Sampler {
  if (event !== undefined) throw invalid('--event is for --tool perf. nsys chooses its own.');
  requireTool(whyNsysCannotSample());
  const { nvtx } = capabilities();
  requireTool(nvtx.reason && `nsys is switched through NVTX, and ${nvtx.reason}`);
  const bounded = Math.max(FREQUENCIES.least, Math.min(wanted, FREQUENCIES.most));
  // The period is in nanoseconds of the CPU clock, or with a PMU in cycles, which gives a few times more samples.
  const period = nsysOffers('--sampling-frequency')
    ? undefined
    : nearestAllowed('--sampling-period', Math.round(1e9 / bounded));
  const frequency = period === undefined ? bounded : Math.round(1e9 / period);
  const rate = period === undefined ? `--sampling-frequency=${frequency}` : `--sampling-period=${period}`;
  const trigger = ['--capture-range=nvtx', '--nvtx-capture=focus@framescope', '--capture-range-end=repeat'];
  const options = nsysOptions(['--trace=nvtx', '--sample=process-tree', '--backtrace=fp', rate, ...trigger], extra);
  return {
    tool: 'nsys',
    event: "nsys's own",
    frequency,
    // Each sampled frame costs a second's stall, and a report.
    mostOrdinaryFrames: 5,
    async launch(command, { env }, folder, run) {
      const output = `--output=${literalOutput(join(folder.directory, `run${run}`))}`;
      // nsys prints its own progress on stdout.
      const how = { env: { ...env, [FOCUS_VARIABLES.control]: '' }, stdoutToStderr: true };
      const ending = await runProgram(['nsys', 'profile', ...options, output, ...command], how);
      // nsys waits for all its processes, unless its agent has crashed. Its status is 0 even then.
      const running = folder.runningPids().at(0);
      if (ending.status !== 0 || running === undefined) return ending;
      const message = `nsys ended before the program did, which goes on as process ${running}. Try again, or use --tool perf.`;
      throw new FramescopeError('tool-failed', message);
    },
    *samplesOf(folder, run) {
      for (const report of filesIn(folder, ['.nsys-rep']))
        if (basename(report).startsWith(`run${run}.`)) yield* queryReport(report, samplesIn);
    },
  };
}
