import { join } from 'node:path';
import { invalid } from '../../base/checks.js';
import { getOrAdd } from '../../base/collections.js';
import { filesIn } from '../../base/files.js';
import { FOCUS_VARIABLES } from '../../protocol/focus-request.js';
import { capabilities } from '../../runtime/capabilities.js';
import { requireTool } from '../launch/programs.js';
import { runProgram } from '../launch/run-program.js';
import { literalOutput, type Query, queryReport } from '../profilers/nsys-report.js';
import { nearestAllowed, nsysOffers, nsysOptions } from '../profilers/nsys.js';
import { whyNsysCannotSample } from '../profilers/trials.js';
import { nameSamples } from './naming.js';
import { OWN_THREAD, type RawSample, type Sampler, type SamplerChoice, type StackEntry } from './sampler.js';

const FREQUENCIES = { least: 100, most: 8000 };

interface StackRow {
  timeNs: number;
  pid: number;
  tid: number;
  /** From the outside in, each as the ids of its symbol and its module. */
  stack: string | null;
}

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

function samplesOf(query: Query): RawSample[] {
  const offsetNs = query<{ offsetNs: number }>(['NVTX_EVENTS'], CLOCK_OFFSET).at(0)?.offsetNs ?? NaN;
  const own = new Set(query<{ tid: number }>(['ThreadNames'], OWN_THREADS).map(({ tid }) => tid));
  const texts = new Map(
    query<{ id: number; value: string }>(['StringIds'], 'select id, value from StringIds').map(({ id, value }) => [
      id,
      value,
    ]),
  );
  const entries = new Map<string, StackEntry>();
  const entryOf = (ids: string): StackEntry =>
    getOrAdd(entries, ids, () => {
      const [symbol, module] = ids.split(' ').map((id) => texts.get(Number(id)) ?? '');
      // A function that nsys cannot name has its address as its symbol.
      return { address: Number(symbol), symbol, module };
    });
  return query<StackRow>(['COMPOSITE_EVENTS', 'SAMPLING_CALLCHAINS'], STACKS).flatMap(({ pid, tid, timeNs, stack }) =>
    stack === null || own.has(tid) ? [] : { pid, tid, timeNs: timeNs + offsetNs, stack: stack.split(',').map(entryOf) },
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
    // Each costs a second's stall, and a report.
    mostOrdinaryFrames: 5,
    // nsys prints its own progress on stdout.
    run: (command, folder, run, env) =>
      runProgram(['nsys', 'profile', ...options, `--output=${literalOutput(join(folder, `run${run}`))}`, ...command], {
        env: { ...env, [FOCUS_VARIABLES.control]: '' },
        stdoutToStderr: true,
      }),
    stacksOf: (sampled) =>
      nameSamples(sampled, filesIn(sampled.folder, ['.nsys-rep']), (report) => queryReport(report, samplesOf)),
  };
}
