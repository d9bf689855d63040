// A range under Nsight Systems, beside the same NVTX calls from a bare addon.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { domain } from 'framescope';
import { loadBaseline, nsPerTurn, paired, printRatio, scratchFolder } from './measure.mjs';

if (process.env.NVTX_INJECTION64_PATH) {
  const { declareRange, push, pop } = loadBaseline();
  const range = domain('bench').range('range');
  declareRange();
  /** @type {(count: number) => void} */
  const ours = (count) => {
    for (let i = 0; i < count; i++) {
      range.begin(i);
      range.end();
    }
  };
  /** @type {(count: number) => void} */
  const bare = (count) => {
    for (let i = 0; i < count; i++) {
      push();
      pop();
    }
  };
  printRatio(
    'A range under nsys',
    'a bare addon',
    await paired(
      () => nsPerTurn(ours, 1000),
      () => nsPerTurn(bare, 1000),
      401,
      10,
    ),
    { atMost: 1.15 },
  );
} else {
  const args = [
    'profile',
    '--trace=nvtx',
    '--sample=none',
    '--cpuctxsw=none',
    `--output=${join(scratchFolder(), 'report')}`,
    process.execPath,
    process.argv[1],
  ];
  const { stdout, error } = spawnSync('nsys', args, { encoding: 'utf8' });
  console.log(error ? 'Skipped: nsys is not on PATH.' : (/A range under.*/.exec(stdout)?.[0] ?? stdout));
}
