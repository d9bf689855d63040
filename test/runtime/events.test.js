import fc from 'fast-check';
import { describe, expect } from 'vitest';
import { DerivedMetrics } from '../../lib/analysis/scopes/derived.ts';
import { parseCpuInfo } from '../../lib/runtime/counters/cpu.ts';
import { findPmus } from '../../lib/runtime/counters/pmus.ts';
import { PRESETS } from '../../lib/runtime/counters/presets.ts';
import { resolveEvent } from '../../lib/runtime/counters/resolve.ts';
import { CLI, codesOf, test } from '../support/project.js';
import { builtTool, need, needProgram } from '../support/tools.js';

const x86 = (vendor, family, model) =>
  `vendor_id\t: ${vendor}\ncpu family\t: ${family}\nmodel\t\t: ${model}\nmodel name\t: a CPU\n`;
const X86_FORMAT = {
  'format/event': 'config:0-7,32-35',
  'format/umask': 'config:8-15',
  'format/edge': 'config:18',
  'events/slots': 'event=0xa4,umask=0x1',
};
const armEvents = Object.fromEntries(
  ['02', '03', '04', '08', '11', '17', '21', '22', '2d'].map((code) => [`events/e${code}`, `event=0x00${code}`]),
);

// Hardware that we lack: what /proc/cpuinfo and sysfs say on it.
const MACHINES = {
  grace: [
    'CPU implementer\t: 0x41\nCPU part\t: 0xd4f\n',
    { armv8_pmuv3_0: { type: 8, cpus: '0-71', 'format/event': 'config:0-15', ...armEvents } },
  ],
  bigLittle: [
    'CPU implementer\t: 0x41\nCPU part\t: 0xd05\n',
    {
      armv8_cortex_a55: { type: 8, cpus: '0-3', ...armEvents },
      armv8_cortex_a76: { type: 9, cpus: '4-7', ...armEvents },
    },
  ],
  skylake: [
    x86('GenuineIntel', 6, 0x55),
    {
      cpu: {
        type: 4,
        ...X86_FORMAT,
        'events/topdown-total-slots': 'event=0x3c',
        'events/topdown-total-slots.scale': 4,
      },
      power: { type: 9, ...X86_FORMAT, 'events/energy-pkg': 'event=2', 'events/energy-pkg.scale': '2.5e-10' },
    },
  ],
  sapphireRapids: [
    x86('GenuineIntel', 6, 0x8f),
    {
      cpu: {
        type: 4,
        ...X86_FORMAT,
        'events/slots': 'event=0,umask=4',
        'events/topdown-retiring': 'event=0,umask=0x80',
      },
    },
  ],
  alderLake: [
    x86('GenuineIntel', 6, 0x97),
    { cpu_atom: { type: 10, cpus: '16-23', ...X86_FORMAT }, cpu_core: { type: 4, cpus: '0-15', ...X86_FORMAT } },
  ],
  zen4: [x86('AuthenticAMD', 25, 0x11), { cpu: { type: 4, ...X86_FORMAT }, software: { type: 1 } }],
  unknown: [x86('Other', 7, 1), { cpu: { type: 4 } }],
};

function machineOf(project, name) {
  const [cpuInfo, pmus] = MACHINES[name];
  for (const [pmu, files] of Object.entries(pmus))
    for (const [file, text] of Object.entries(files)) project.write(`${name}/${pmu}/${file}`, `${text}\n`);
  return {
    cpu: () => parseCpuInfo(cpuInfo),
    pmus: () => findPmus(project.path(name)),
    encodeVendorEvent: () => ({ status: 'no-library' }),
  };
}

const codeOf = ({ weight = 1, type, config, excludeKernel, excludeUser }) =>
  `${weight === 1 ? '' : weight === -1 ? '-' : `${weight}×`}${type}:${config.toString(16)}${excludeKernel ? 'u' : ''}${excludeUser ? 'k' : ''}`;

test.for([
  ['zen4', 'Cycles:u', '0:0u'],
  ['zen4', 'L1-dcache-load-misses:k', '3:10000k'],
  ['zen4', 'r01c2', '4:1c2'],
  ['zen4', 'cpu/event=0x1c2,umask=3,edge/u', '4:1000403c2u'],
  ['zen4', 'cpu/r1a8,name=label/', '4:1a8'],
  ['zen4', 'slots', '4:1a4'],
  ['zen4', 'PAPI_BR_NTK', '4:c2 -4:c4'],
  ['grace', 'papi_l1_dcm:u', '8:3u'],
  ['grace', 'PAPI_VEC_INS', '8:8005 8:8006'],
  ['sapphireRapids', 'PAPI_TLB_DM', '4:e12 4:e13'],
  // These six are as PAPI's papi_events.csv defines them.
  ['zen4', 'PAPI_TLB_DM', '4:ff45'],
  ['zen4', 'PAPI_TLB_IM', '4:84 4:f85'],
  ['grace', 'PAPI_TLB_DM', '8:2d'],
  ['grace', 'PAPI_TLB_IM', '8:2'],
  ['skylake', 'PAPI_L2_DCM', '4:4f2e -4:2424'],
  ['sapphireRapids', 'PAPI_L2_DCM', '4:821'],
  ['skylake', 'topdown-total-slots', '4×4:3c'],
  ['sapphireRapids', 'topdown-retiring', '0×4:400 4:8000'],
  ['bigLittle', 'cycles', '8:11 | 9:11'],
  ['bigLittle', 'PAPI_TOT_INS', '8:8 | 9:8'],
  ['alderLake', 'instructions', '0:a00000001 | 0:400000001'],
  ['alderLake', 'PAPI_BR_NTK', '10:7ec4 -10:fec4 | 4:10c4'],
  ['alderLake', 'cpu_atom/event=0xc0/', '10:c0'],
])('on %s, %s is %s', ([machine, name, codes], { project }) => {
  const { countersByCore } = resolveEvent(name, machineOf(project, machine));
  expect(countersByCore.map((counters) => counters.map(codeOf).join(' ')).join(' | ')).toBe(codes);
});

test.for([
  ['grace', 'r10', 'does not implement'],
  ['bigLittle', 'bus-cycles', 'does not implement'],
  ['grace', 'PAPI_BR_NTK', 'no event for branches'],
  ['alderLake', 'PAPI_VEC_INS', 'efficiency cores'],
  ['unknown', 'PAPI_L2_DCM', 'knows no event'],
  ['zen4', 'context-switches:u', 'false 0'],
  ['zen4', 'software/config=3/u', 'false 0'],
  ['zen4', 'cpu_atom/event=1/', 'no PMU named cpu_atom'],
  ['zen4', 'L2_RQSTS:MISS', 'need libpfm4'],
])('on %s, %s is unavailable', ([machine, name, reason], { project }) => {
  expect(resolveEvent(name, machineOf(project, machine)).unavailable).toContain(reason);
});

test.for([
  ['zen4', 'dTLB-loads', 'not loads'],
  ['skylake', 'power/energy-pkg/', 'multiplies by 2.5e-10'],
])('on %s, %s is marked', ([machine, name, reason], { project }) => {
  expect(resolveEvent(name, machineOf(project, machine)).approximate).toContain(reason);
});

test.for([
  ['AMD EPYC', []],
  ['Intel Xeon', ['dtlb-miss-rate']],
])('on %s, the rates from dTLB-loads are %j', ([cpu, rates]) => {
  const values = new Map(['dTLB-loads', 'dTLB-load-misses'].map((name) => [name, Float64Array.of(4)]));
  const derived = new DerivedMetrics([...values.keys()], Infinity, cpu);
  derived.add(values);
  expect(Object.keys(derived.finish([]))).toEqual(rates);
});

test.for([
  ['PAPI_TOT_INSS', 'Did you mean "PAPI_TOT_INS"?'],
  ['cpu/evnt=1/', 'Did you mean "event"?'],
  ['cpu/umask=256/', 'too large'],
  ['cpu/event=x/', 'needs a number'],
  ['cycles:p', 'The modifiers are'],
])('%s is an error', ([name, text], { project }) => {
  expect(() => resolveEvent(name, machineOf(project, 'zen4'))).toThrow(text);
});

test.for([
  ['grace', 10],
  ['sapphireRapids', 12],
  ['alderLake', 9],
  ['zen4', 12],
  ['unknown', 8],
])('%s counts %i of the twelve presets', ([name, count], { project }) => {
  const machine = machineOf(project, name);
  expect(Object.keys(PRESETS).filter((preset) => resolveEvent(preset, machine).countersByCore.length > 0)).toHaveLength(
    count,
  );
});

test('any name is encoded, unavailable or an unknown-event error', ({ project }) => {
  const machine = machineOf(project, 'alderLake');
  const piece = fc.oneof(
    fc.constantFrom(
      'cpu',
      'cpu_atom',
      '/',
      ':',
      'u',
      'k',
      ',',
      '=',
      'event',
      'umask',
      'slots',
      'r',
      '0x',
      '9'.repeat(30),
      'cycles',
      'PAPI_',
      '..',
    ),
    fc.string({ unit: 'binary', maxLength: 3 }),
  );
  fc.assert(
    fc.property(fc.array(piece, { minLength: 1 }), fc.boolean(), (pieces, isOnPmu) => {
      let event;
      try {
        event = resolveEvent(isOnPmu ? `cpu/${pieces.join('')}/` : pieces.join(''), machine);
      } catch (error) {
        return error.code === 'unknown-event';
      }
      return (
        event.unavailable !== undefined ||
        event.countersByCore.flat().every(({ config }) => config === BigInt.asUintN(64, config))
      );
    }),
  );
});

test('ratios are derived where both counts exist, under any of their names', () => {
  const columns = {
    PAPI_TOT_INS: [1000, 3000, NaN],
    cycles: [1000, 1000, 5],
    'branch-misses': [1, 7, 9],
    'branches:u': [10, 10, 10],
  };
  const values = new Map(Object.entries(columns).map(([name, column]) => [name, Float64Array.from(column)]));
  const derived = new DerivedMetrics([...values.keys()]);
  derived.add(values);
  expect(derived.finish(['cycles'])).toEqual({
    ipc: {
      formula: 'PAPI_TOT_INS / cycles',
      overall: 2,
      estimated: true,
      perCall: expect.objectContaining({ count: 2, min: 1, max: 3 }),
    },
    'branch-mpki': expect.objectContaining({ overall: 2, estimated: false }),
  });
});

describe('on this machine', () => {
  test('level detailed has the software counters, and a number or a reason for every other event', async ({
    project,
  }) => {
    const { scope } = await project.record(`domain().frames('f').run(() => spin(1));`, '--level', 'detailed');
    expect(Object.keys(scope.metrics)).toEqual(
      expect.arrayContaining(['branch-misses', 'dTLB-load-misses', 'stalled-cycles-backend', 'PAPI_VEC_INS']),
    );
    for (const name of ['task-clock', 'page-faults', 'context-switches']) expect(scope.metrics[name].count).toBe(1);
    for (const [name, stats] of Object.entries(scope.metrics)) expect(stats === null).toBe(name in scope.unavailable);
  });

  test('the real libpfm4 encodes its names, and is loaded only for them', async ({ project, skip }) => {
    need(skip, (await project.succeed(['/sbin/ldconfig', '-p'])).stdout.includes('libpfm.so.4'), 'libpfm4');
    const [before, after, faults, malformed] = await project.evaluate(`
      const isLoaded = () => fs.readFileSync('/proc/self/maps', 'utf8').includes('libpfm');
      openCounters(['cycles', 'PAPI_L1_DCM', 'r01c2']);
      const before = isLoaded();
      const { counts } = openCounters(['perf::PERF_COUNT_SW_PAGE_FAULTS', 'page-faults']).measure(() => touchPages(Buffer.alloc(1 << 20)));
      print([before, isLoaded(), Object.values(counts), failureOf(() => openCounters(['perf::PERF_COUNT_SW_PAGE_FAULTS:NONSENSE'])).message]);`);
    expect([before, after, faults[0]]).toEqual([false, true, faults[1]]);
    expect(malformed).toContain('libpfm4 says');
  });

  test('an event given by terms that reads 0 throughout gets a warning', async ({ project }) => {
    const { report } = await project.record(
      `domain().frames('f').run(() => spin(1));`,
      '--events',
      'software/config=7/,software/config=1/',
    );
    expect(codesOf(report)).toEqual(['always-zero']);
    expect(report.warnings[0].message).toContain('config=7');
  });

  test('events lists aliases, and a reason for whatever cannot be counted', async ({ project }) => {
    const { events } = await project.cliJson('events', '--json');
    expect(events.find(({ name }) => name === 'context-switches')).toMatchObject({
      aliases: ['cs'],
      available: true,
      level: 'single',
    });
    expect(events.filter(({ kind }) => kind === 'preset')).toHaveLength(12);
    expect(events.filter(({ available, reason }) => !available && !reason)).toEqual([]);
    expect((await project.cliOk('events')).stdout).toMatch(/page-faults +faults +single/);
  });

  test('doctor finds the real tools working, and under seccomp names the cause and the cure', async ({
    project,
    skip,
  }) => {
    for (const tool of ['perf', 'nsys']) needProgram(skip, tool);
    const checksOf = async (prefix, env) =>
      Object.fromEntries(
        (await project.json([...prefix, process.execPath, CLI, 'doctor', '--json'], env)).checks.map((check) => [
          check.name,
          check,
        ]),
      );
    expect(await checksOf([])).toMatchObject({
      addon: { ok: true },
      'process-scope': { ok: true },
      nvtx: { ok: true },
      perf: { ok: true },
      nsys: { ok: true },
    });
    const refused = { ok: false, detail: expect.stringContaining('--cap-add PERFMON') };
    expect(await checksOf([builtTool('refuse-perf'), '1'])).toMatchObject({
      'perf-events': refused,
      pmu: refused,
      perf: refused,
      nsys: refused,
    });
    expect((await checksOf([], { PATH: '/nonexistent' })).perf.detail).toContain('apt install linux-perf');
  });
});
