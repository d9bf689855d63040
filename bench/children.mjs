// What it costs to sample a spawned ffmpeg, and to name the code of a stripped FFmpeg.
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { cli, msOfCommand, paired, printRatio, scratchFolder, summarize } from './measure.mjs';
import { plain, together, underRun } from './together.mjs';

const ROUNDS = 7;
const folder = scratchFolder();
const clip = join(folder, 'clip.mp4');
const source = '-v error -f lavfi -i testsrc2=s=1280x720:r=30,noise=alls=8:allf=t -t 6 -preset veryfast';
execFileSync('ffmpeg', [...source.split(' '), clip]);

// It prints the CPU time of the child, and of all its own threads while that ran.
const PARENT = `const before = process.cpuUsage();
  require('child_process').spawn('ffmpeg', process.argv.slice(1), { stdio: 'inherit' }).on('exit', () => {
    const { user, system } = process.cpuUsage(before);
    const [, , ...ticks] = require('fs').readFileSync('/proc/self/stat', 'utf8').split(' ').slice(13, 17);
    console.log(JSON.stringify({ child: 10 * ticks[0] + 10 * ticks[1], parent: (user + system) / 1000 }));
  });`;
const TRANSCODE =
  '-v error -nostdin -y -threads 3 -i CLIP -filter_threads 2 -vf unsharp -threads 4 -c:v libx264 -preset veryfast -f md5 -';

const args = TRANSCODE.split(' ').map((word) => (word === 'CLIP' ? clip : word));
const pairs = await together(['-e', PARENT, '--', ...args], [underRun, plain], ROUNDS);
const rounds = pairs.map((pair) => pair.map(({ printed }) => JSON.parse(printed.slice(printed.indexOf('{')))));
if (new Set(pairs.flat().map(({ printed }) => /^MD5=\w+/.exec(printed)[0])).size > 1)
  throw new Error('the sampled ffmpeg wrote something else');
const alone = rounds.map((sides) => sides.map(({ child }) => child));
const withParent = rounds.map((sides) => sides.map(({ child, parent }) => child + parent));
printRatio('a sampled ffmpeg', 'the same unrecorded', summarize(alone), { atMost: 1.02, unit: 'ms' });
printRatio('with its parent and our thread', 'the same unrecorded', summarize(withParent), {
  atMost: 1.02,
  unit: 'ms',
});

const transcode = [process.execPath, new URL('components-transcode.mjs', import.meta.url).pathname, clip];
const [named, unnamed] = ['named', 'unnamed'].map((name) => join(folder, name));
msOfCommand(cli('record', '--auto', '--stacks', '-o', named, '--', ...transcode, 'unsharp,gblur', 'libx264', '{}'));
execFileSync('cp', ['-r', named, unnamed]);
rmSync(join(unnamed, 'framescope-names.json'));
const [naming, reading] = [unnamed, named].map((path) => () => msOfCommand(cli('report', path, '--json')));
printRatio("a report that names node-av's addon", 'one with saved names', await paired(naming, reading, ROUNDS, 1), {
  unit: 'ms',
});
