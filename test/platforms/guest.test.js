// The real addon on the real arm64 kernel's PMU driver. It proves logic, not speed.
import { afterAll, expect, test as plainTest } from 'vitest';
import { buildAddon, LOAD_LOOP, loadAddon } from '../support/addons.js';
import { installForGuest, runInGuest } from '../support/guest.js';
import { expectedCauses, foundCauses, plantedCauses } from '../support/planted.js';
import { expectBetween, parseCsv, Project } from '../support/project.js';

// Ten names for the instructions of user space, where six counters can count them.
const TEN_EVENTS = [
  'instructions:u',
  'PAPI_TOT_INS:u',
  'inst_retired:u',
  'cpu/event=8/u',
  ...['8', '08', '008', '0008', '00008', '000008'].map((code) => `r${code}:u`),
];

const MEASURE = `${LOAD_LOOP}
  const one = openCounters(['instructions:u', 'instructions', 'context-switches', 'task-clock']);
  const least = (turns) => Math.min(...Array.from({ length: 20 }, () => one.measure(() => loop(turns)).counts['instructions:u']));
  least(1);
  const excess = [1e3, 1e4, 1e5].map((turns) => least(turns) - 2 * turns);
  const sleeps = one.measure(() => { for (let i = 0; i < 20; i++) sleep(1); });
  one.close();
  print({ excess, sleeps, events: one.events, readsInUserSpace: one.readsInUserSpace });`;

const MULTIPLEX = `${LOAD_LOOP}
  const many = openCounters(${JSON.stringify(TEN_EVENTS)});
  const long = many.measure(() => loop(2e8));
  const shorts = Array.from({ length: 5 }, () => many.measure(() => loop(10)));
  many.close();
  const replayed = await replay(domain().frames('f'), { frame: 0, repeat: 8, events: ${JSON.stringify(TEN_EVENTS)}, open() {}, step: () => loop(1e6) });
  const mixed = openCounters(['branch-misses', 'r03', 'PAPI_L2_ICM', 'PAPI_TOT_CYC']);
  print({ long, shorts, replayed, groups: many.events.map(({ group }) => group), mixed: mixed.measure(() => loop(10)) });`;

const FRAMES = `${LOAD_LOOP}
  const frame = domain().frames('loop');
  for (let id = 1; id <= 30; id++) { frame.begin(id); loop(1e4 * id); frame.end(); }`;

// The kernel's own tracepoint counts the system calls.
const QUIET = `${LOAD_LOOP}
  const id = fs.readFileSync('/sys/kernel/tracing/events/raw_syscalls/sys_enter/id', 'utf8').trim();
  const systemCalls = openCounters(['tracepoint/config=' + id + '/']);
  startCapture();
  const frame = domain().frames('quiet');
  const run = (count) => { for (let at = 0; at < count; at++) { frame.begin(at); loop(100); frame.end(); } };
  run(5000);
  const [calls] = Object.values(systemCalls.measure(() => run(10_000)).counts);
  frame.run(() => touchPages(new Uint8Array(new WebAssembly.Memory({ initial: 16 }).buffer)));
  const { metrics } = createReader().read();
  const { minimum, count, estimates } = metrics.find(({ name }) => name === 'instructions');
  const locked = fs.readFileSync('/proc/self/status', 'utf8').match(/(?<=Vm(Lck|Pin):\\s+)\\d+/g);
  print({ calls, minimum, count, estimates, faults: metrics.find(({ name }) => name === 'page-faults').maximum, locked });`;

const NATIVE = `${loadAddon('decode', 'native_work')}
  function decodeFrame() { return decode(1e8) + 1; }
  domain().frames('f').run(0, decodeFrame);`;

const BARE = `${loadAddon('decode', 'bare_codec')}
  function decodeFrame() { decode(); }
  domain().frames('f').run(0, decodeFrame);`;

const PINNED = `${loadAddon('pin', 'pinned_buffer')}
  await fs.promises.stat('.');
  startCapture({ outputPath: '/tmp', stacks: true });
  const rings = fs.readFileSync('/proc/self/maps', 'utf8').match(/perf_event/g).length;
  print({ error: pin(), rings });`;

const project = new Project();
afterAll(project.remove);

async function boot(skip) {
  await installForGuest(project, skip);
  // Without -s, zig spends a minute on a second C++ library, with debug information.
  const zig = ['zig', 'c++', '-s', '-target', 'aarch64-linux-gnu.2.17'];
  for (const name of ['counted_loop', 'pinned_buffer']) await buildAddon(project, name, zig);
  for (const name of ['native_work', 'bare_codec'])
    await buildAddon(project, name, [...zig, '-mbranch-protection=pac-ret', '-fomit-frame-pointer']);
  // Without compilers, the JavaScript around the loop takes the same instructions every time.
  const [measure, multiplex, frames, quiet] = [MEASURE, MULTIPLEX, FRAMES, QUIET].map(
    (source) => `node --no-opt --no-sparkplug ${project.program(source).at(-1)}`,
  );
  const cli = 'node node_modules/framescope/dist/cli.js';
  // In this guest, naming stacks now and then crashes at a random place once V8 has compiled it. The cause is not known.
  const naming = cli.replace('node ', 'node --no-opt --no-sparkplug ');
  const [planted, native, bare, pinned] = [plantedCauses({ turns: 1e5 }), NATIVE, BARE, PINNED].map(
    (source) => `node ${project.program(source).at(-1)}`,
  );
  const stacksOf = (name, command) =>
    `${naming} record -o /tmp/${name} --stacks -- ${command} >/tmp/${name}.json 2>/dev/null; cat /tmp/${name}.json; ${naming} report /tmp/${name} --json --limit 60 2>/tmp/stderr || echo "FAILED with $?: $(cat /tmp/stderr)"`;
  const set = (name, value) => `echo ${value} >/proc/sys/kernel/${name}`;
  return runInGuest(project, skip, {
    byRead: `${set('perf_user_access', 0)}; FRAMESCOPE_USER_READS=always ${measure}`,
    byMrs: `${set('perf_user_access', 1)}; ${measure}`,
    quiet: `mount -t tracefs none /sys/kernel/tracing; ${quiet}`,
    unmapped: `${set('perf_event_mlock_kb', 0)}; ${quiet}; ${set('perf_event_mlock_kb', 516)}`,
    multiplexed: multiplex,
    passes: `${cli} record -o /tmp/rec --events ${TEN_EVENTS},cycles:u -- ${frames} 2>/dev/null; ${cli} export /tmp/rec --format frames`,
    report: `${cli} report /tmp/rec --json`,
    planted: `echo '{ "printed": ['; ${stacksOf('planted', planted).replace('.json; ', '.json; echo ,; ')}; echo ']}'`,
    // Without memory to lock, timers take perf's place.
    native: `(ulimit -l 0; ${set('perf_event_mlock_kb', 0)}; ${stacksOf('native', native)}; ${set('perf_event_mlock_kb', 516)})`,
    bare: `${naming} record -o /tmp/bare --frequency 1000 -- ${bare} 2>/dev/null; echo '{ "stacks": ['; ${naming} export /tmp/bare --format folded | sed 's/.*/"&",/'; echo '""], "report":'; ${naming} report /tmp/bare --json; echo '}'`,
    // This is what Grace's 72 CPUs allow.
    pinned: `${set('perf_event_paranoid', 2)}; ${set('perf_event_mlock_kb', 72 * 516)}; su user -c 'UV_THREADPOOL_SIZE=40 ${pinned}'; ${set('perf_event_mlock_kb', 516)}`,
    paranoid2: `${set('perf_event_paranoid', 2)}; su user -c '${measure}'`,
    paranoid3: `${set('perf_event_paranoid', 3)}; su user -c '${measure}'`,
  });
}

let booted;
const test = (name, step, check) =>
  plainTest(name, { timeout: 600_000 }, async ({ skip }) => {
    const output = (await (booted ??= boot(skip)))[step];
    expect(output).toMatch(/^(\{|scope,)/);
    expect(output).not.toContain('FAILED with');
    check(output.startsWith('{') ? JSON.parse(output) : parseCsv(output));
  });

function expectConstant(excess) {
  expect(excess).toEqual(excess.map(() => excess[0]));
  expectBetween(excess[0], 0, 10_000);
}

test(
  'a counted loop reads its length plus a constant by read(), and a forbidden mrs is not tried',
  'byRead',
  ({ excess, readsInUserSpace }) => {
    expect(readsInUserSpace).toBe(false);
    expectConstant(excess);
  },
);

test('and by mrs, which is chosen because it is faster', 'byMrs', ({ excess, readsInUserSpace }) => {
  expect(readsInUserSpace).toBe(true);
  expectConstant(excess);
});

test("a whole default frame makes no system call, and locks none of the program's memory", 'quiet', (result) => {
  expect(result).toMatchObject({ count: 15_001, estimates: 0, locked: ['0', '0'] });
  expectBetween(result.calls, 1, 200);
  expectBetween(result.minimum, 200, 10_000);
  expect(result.faults).toBeGreaterThan(200);
});

test('with no memory to lock, it reads the counters instead', 'unmapped', ({ calls, count, faults }) => {
  expect([calls >= 20_000, count, faults > 200]).toEqual([true, 15_001, true]);
});

test(
  'too many events are multiplexed to within 1% and marked; a group that did not run gives null',
  'multiplexed',
  ({ long, shorts, groups }) => {
    expect(groups).toEqual([0, 0, 0, 0, 0, 0, 1, 1, 1, 1]);
    for (const event of TEN_EVENTS) {
      expectBetween(long.counts[event] / 4e8, 0.99, 1.01);
      expect(long.estimates[event]).toContain('multiplexed');
    }
    const missing = shorts.flatMap(({ counts, unavailable }) =>
      TEN_EVENTS.flatMap((event) => (counts[event] === null ? unavailable[event] : [])),
    );
    expectBetween(missing.length, 12, 30);
    expect(missing[0]).toContain('not on the PMU');
  },
);

test('an event that the PMU lacks is null, and takes no other down', 'multiplexed', ({ mixed }) => {
  expect(mixed.counts).toEqual({
    'branch-misses': null,
    r03: null,
    PAPI_L2_ICM: null,
    PAPI_TOT_CYC: expect.any(Number),
  });
  expect(mixed.unavailable.r03).toContain('does not implement');
});

test(
  'replay rotates the groups, so that every event is exact',
  'multiplexed',
  ({ replayed: { metrics, estimates } }) => {
    expect(estimates).toEqual({});
    for (const event of TEN_EVENTS)
      expect(metrics[event]).toMatchObject({
        count: 4,
        min: expect.toSatisfy((count) => count >= 2e6 && count < 2.01e6),
      });
  },
);

test('in passes, every event is exact', 'passes', (rows) => {
  expect(rows.map(({ pass }) => pass)).toEqual([...Array(30).fill(0), ...Array(30).fill(1)]);
  expect(rows[0]).not.toHaveProperty('estimated');
  for (const event of TEN_EVENTS) {
    // A switch in the middle of a reading has it taken again, and those instructions are counted.
    const warm = rows.filter((row) => row[event] !== null && row.frame > 20 && !row['cause:run-queue']).slice(-5);
    expect(warm).toHaveLength(5);
    // So has an interrupt at which the kernel rewrites the counter's page, which leaves no other trace.
    const excess = warm.map((row) => row[event] - 2e4 * row.frame).sort((a, b) => a - b);
    expectConstant(excess.slice(0, -1));
  }
});

test('the report counts one pass of calls, and derives IPC', 'report', ({ scopes: [scope], warnings }) => {
  expect([scope.calls, scope.runs, scope.estimates, warnings]).toEqual([30, 1, {}, []]);
  expect(scope.derived['ipc:u'].overall).toBeCloseTo(1, 1);
});

test(
  'at paranoid 2, a user counts user space, and gets context switches from getrusage',
  'paranoid2',
  ({ excess, events, sleeps }) => {
    expectConstant(excess);
    expect(events.slice(1, 3)).toMatchObject([{ source: 'perf', userOnly: true }, { source: 'getrusage' }]);
    expectBetween(sleeps.counts['context-switches'], 20, 30);
  },
);

test('at paranoid 3, a user gets the fallbacks, and the cure for the rest', 'paranoid3', ({ sleeps }) => {
  expect(sleeps.counts.instructions).toBeNull();
  expect(sleeps.unavailable.instructions).toMatch(/paranoid is 3.*sysctl kernel.perf_event_paranoid=2.*CAP_SYS_ADMIN/);
  expectBetween(sleeps.counts['context-switches'], 20, 30);
  expectBetween(sleeps.counts['task-clock'], 1, sleeps.elapsed / 2);
});

test(
  'a planted function, read and timer are on top for exactly their frames',
  'planted',
  ({ printed: [ids, report] }) => {
    expect(foundCauses(report)).toEqual(expectedCauses(ids));
    expect(report.stacks.threads.perf).toBeGreaterThan(0);
  },
);

test(
  "timers' stacks lead from assembly, through signed return addresses, to JavaScript",
  'native',
  ({ scopes, stacks }) => {
    const totalOf = (pattern) => scopes[0].functions.find(({ name }) => pattern.test(name)).total;
    expect([stacks.threads.perf, totalOf(/^native_work\.node$/) > 0.2, totalOf(/^decodeFrame$/) > 0.95]).toEqual([
      0,
      true,
      true,
    ]);
    expect(stacks.addresses[0].name).toMatch(/\(assembly\)$/);
    expect(totalOf(/^codec::decodeBlock/)).toBeGreaterThan(0.9);
  },
);

test(
  'assembly under C without frame pointers gives its callers, or else its stack is cut',
  'bare',
  ({ stacks, report }) => {
    const inKernels = stacks.filter((line) => /_neon \d+$/.test(line)).map((line) => line.replaceAll(' ~', ''));
    const [whole, lost] = [true, false].map((wanted) =>
      inKernels.filter((line) => line.includes(';decodeTile;predictBlock;') === wanted),
    );
    const expected = ['leaf', 'roomy', 'jumping', 'saving', 'saving;leaf', 'keeping;leaf', 'sized;leaf'];
    // One is on the thread that runs JavaScript, and the other on a thread of the codec's.
    for (const isUnderScript of [true, false]) {
      const own = whole.filter((line) => line.includes(';decodeFrame (') === isUnderScript);
      const ends = own.map((line) => /;predictBlock;(.*) \d+$/.exec(line)[1].replaceAll('_neon', ''));
      expect(ends).toEqual(expect.arrayContaining(expected));
    }
    // Nothing tells where this one keeps its return address, and no caller is made up.
    expect(lost).toContainEqual(expect.stringContaining(';hiding_neon;'));
    for (const line of lost) expect(line).toMatch(/;frame 0;hiding_neon;leaf_neon \d+$/);
    // A sample stands for about a millisecond.
    const lostMs = lost.reduce((ms, line) => ms + Number(line.split(' ').at(-1)) / 1000, 0);
    expectBetween(report.stacks.cut, 0.9 * lostMs, report.stacks.samples / 4);
  },
);

test("with many CPUs, perf's rings leave io_uring its locked memory", 'pinned', ({ error, rings }) => {
  expect(error).toBe(0);
  expect(rings).toBeGreaterThan(4);
});
