// A program with three causes that hit other frames in each run. It prints which.

// The padding makes each function too long for V8 to inline it into its caller.
export const burner = (name) =>
  `function ${name}(turns) { let sum = 0; for (let i = 0; i < turns; i++) sum = (sum + Math.imul(i, i)) | 0; ${'sum = (sum ^ turns) + 1 | 0;'.repeat(60)} return sum; }`;

/** `turns` is the work of an ordinary frame. */
export const plantedCauses = ({
  inWorker = false,
  turns = 1e6,
} = {}) => `import { execFileSync, spawn } from 'node:child_process';
  ${burner('ordinary')}
  ${burner('planted')}
  function reloadLut(path) { return fs.readFileSync(path); }
  function blockLoop() { return planted(${200 * turns}); }
  async function work() {
    const frame = domain('m').frames('f');
    const fifo = '/tmp/lut-' + process.pid + '-' + Date.now();
    const ids = new Set();
    while (ids.size < 5) ids.add(10 + Math.floor(50 * Math.random()));
    const [burning, reading] = [[...ids].slice(0, 3), [...ids].slice(3)];
    const alive = setInterval(() => {}, 1000);
    execFileSync('mkfifo', [fifo]);
    ordinary(${20 * turns});
    for (let id = 0; id < 60; id++) {
      // The writer's open() returns only once the frame has begun to read.
      const writer = reading.includes(id) && once(spawn('sh', ['-c', 'exec >"$0"; sleep 0.2', fifo]), 'exit');
      frame.run(id, () => ordinary(${turns}) + (burning.includes(id) && planted(${120 * turns})) + (writer && reloadLut(fifo).length));
      await writer;
      await delay(1);
    }
    await new Promise((resolve) => setTimeout(() => resolve(blockLoop()), 5));
    await delay(5);
    clearInterval(alive);
    fs.rmSync(fifo);
    print({ burning, reading });
  }
  await (isMainThread && ${inWorker} ? inWorkers(1) : work());`;

/** What a report with `--limit 60` says of them, in the shape of what they should be. */
export function foundCauses({ scopes: [{ slowest }], stalls }) {
  const ledBy = (name) =>
    slowest
      .filter(({ functions }) => functions[0]?.name === name)
      .map(({ frame }) => frame)
      .sort();
  const share = ({ functions = [] }, name) => functions.find((each) => each.name === name)?.total ?? 0;
  return {
    burning: ledBy('planted'),
    reading: ledBy('readFileSync'),
    readByReloadLut: slowest.filter((call) => share(call, 'reloadLut') > 0.5).length,
    blockedLoops: stalls.filter((stall) => share(stall, 'blockLoop') > 0.5).length,
  };
}

export const expectedCauses = ({ burning, reading }) => ({
  burning: burning.sort(),
  reading: reading.sort(),
  readByReloadLut: 2,
  blockedLoops: 1,
});
