// Holds `report.work` against the truth, which is what a transcode saves without each of its parts.
//   node bench/components.mjs [node-av] [PATH_OF_AN_FFMPEG…]
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { cli, median, scratchFolder } from './measure.mjs';

const CHAINS = [
  ['hqdn3d', 'unsharp', 'scale=960:540:flags=lanczos'],
  ['gblur=sigma=3:steps=4', 'eq=contrast=1.2', 'vignette'],
  ['yadif', 'boxblur=3', 'hue=h=30'],
  ['nlmeans=s=3:p=3:r=3', 'lutyuv=y=negval', 'transpose'],
  ['bwdif=mode=0', 'deband', 'sobel'],
];
const ENCODERS = {
  libx264: { preset: 'veryfast' },
  'libvpx-vp9': { deadline: 'realtime', 'cpu-used': '8' },
  libx265: { preset: 'ultrafast', 'x265-params': 'log-level=0' },
};
// What any transcode of the clip runs.
const ALWAYS = /^(h264|mov,.*|matroska|null|format|buffer|buffersink)$/;
const OWNED = ['filter', 'codec', 'format'];
const ROUNDS = 3;

const folder = scratchFolder();
const [clip, output, recording] = ['clip.mp4', 'out.mkv', 'recording'].map((name) => join(folder, name));

/** @type {(host: string, chain: string[], encoder?: keyof typeof ENCODERS) => string[]} */
function commandOf(host, chain, encoder) {
  const [filters, options] = [chain.join() || 'null', encoder ? ENCODERS[encoder] : {}];
  if (host === 'node-av') {
    const program = new URL('components-transcode.mjs', import.meta.url).pathname;
    return [process.execPath, program, clip, filters, ...(encoder ? [encoder, JSON.stringify(options)] : [])];
  }
  const settings = Object.entries(options).flatMap(([name, value]) => [`-${name}`, value]);
  const ending = encoder ? ['-c:v', encoder, ...settings, output] : ['-f', 'null', '-'];
  const spawner = "require('child_process').spawn(process.argv[1], process.argv.slice(2), { stdio: 'inherit' })";
  return [
    process.execPath,
    '-e',
    spawner,
    host,
    '-v',
    'error',
    '-nostdin',
    '-y',
    '-i',
    clip,
    '-vf',
    filters,
    ...ending,
  ];
}

/** @type {(command: string[]) => number} */
function cpuSecondsOf(command) {
  const script = 'TIMEFORMAT="%U %S"; { time "$@" >/dev/null 2>&1; } 2>&1';
  const [user, system] = execFileSync('bash', ['-c', script, '-', ...command], { encoding: 'utf8' }).split(' ');
  return Number(user) + Number(system);
}

/** @type {(commands: string[][]) => number[]} */
function inTurns(commands) {
  const rounds = Array.from({ length: ROUNDS }, () => commands.map(cpuSecondsOf));
  return commands.map((_, index) => median(rounds.map((round) => round[index])));
}

/** @type {(command: string[]) => import('../lib/analysis/whole-run/work.js').Work[]} */
function workOf(command) {
  rmSync(recording, { recursive: true, force: true });
  const [node, ...args] = cli('run', '-o', recording, '--json', '--', ...command);
  return JSON.parse(execFileSync(node, args, { encoding: 'utf8', stdio: 'pipe', maxBuffer: 1 << 28 })).work;
}

/** @type {(host: string) => void} */
function judge(host) {
  console.log(host);
  for (const chain of CHAINS) {
    const encoders = /** @type {(keyof typeof ENCODERS)[]} */ (Object.keys(ENCODERS));
    const [filtered, ...others] = inTurns([
      commandOf(host, chain),
      ...chain.map((_, index) => commandOf(host, chain.toSpliced(index, 1))),
      ...encoders.map((encoder) => commandOf(host, chain, encoder)),
    ]);
    const savings = chain.map((filter, index) => [filter.split('=')[0], filtered - others[index]]);
    for (const [index, encoder] of encoders.entries()) {
      const [whole, work] = [others[chain.length + index], workOf(commandOf(host, chain, encoder))];
      const truth = new Map(/** @type {[string, number][]} */ ([...savings, [encoder, whole - filtered]]));
      /** @type {(passes: (each: (typeof work)[number]) => boolean) => number} */
      const points = (passes) => work.filter(passes).reduce((sum, { share }) => sum + 100 * share, 0);
      const errors = [...truth].map(
        ([name, seconds]) => points((each) => each.name === name) - (100 * seconds) / whole,
      );
      const strangers = work.filter(({ name, kind }) => OWNED.includes(kind) && !truth.has(name) && !ALWAYS.test(name));
      const columns = [
        [...truth.keys()].join(' ').padEnd(40),
        `off by ${errors.map((error) => error.toFixed(0).padStart(3)).join(' ')} points`,
        `named ${points(({ kind }) => kind !== 'other' && kind !== 'program').toFixed(0)}%`,
        `by tables ${points(({ kind }) => OWNED.includes(kind)).toFixed(0)}%`,
        strangers.map(({ name }) => `also ${name}`).join(', '),
      ];
      console.log(`  ${columns.join('  ')}`);
    }
  }
}

const source = '-v error -f lavfi -i testsrc2=s=1280x720:r=30,noise=alls=8:allf=t -t 4 -preset veryfast';
execFileSync('ffmpeg', [...source.split(' '), clip]);
for (const host of process.argv.length > 2 ? process.argv.slice(2) : ['node-av', 'ffmpeg']) judge(host);
