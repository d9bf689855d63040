import { mkdirSync } from 'node:fs';
import fc from 'fast-check';
import { join, split } from 'shlex';
import { expect } from 'vitest';
import { maskSecrets, maskShellLine, maskStored, withoutSecrets } from '../../lib/base/secrets.ts';
import { test } from '../support/project.js';

const lines = (text) => text.raw[0].trim().split('\n');

test.for(lines`
ffmpeg -hide_banner -loglevel error -y -i in.mov -c:v libx264 -preset slow -crf 23 -vf scale=640:-2,unsharp -pix_fmt yuv420p10le -b:a 128k -movflags +faststart /tmp/out.mp4
ffmpeg -f lavfi -i testsrc2=size=1280x720:rate=30 -f lavfi -i aevalsrc -t 00:00:01.5 -map 0:v:0 -map '1:a?' -c:v h264_nvenc -tune zerolatency -r 30000/1001 -f null -
ffmpeg -filter_complex "[0:v]scale=w=1280:h=720:force_original_aspect_ratio=decrease,pad=1280:720:(ow-iw)/2:0[bg]; [bg][logo]overlay=main_w-10:10:enable='between(t,1,20)'[out]" -map '[out]' frame%04d.png
ffmpeg -vf "tonemap=hable:desat=0,setpts=PTS-STARTPTS,select='gt(scene\,0.4)',vaguedenoiser=method=soft,colorkey=green,scale_cuda=1920:1080" -af highpass=f=200,loudnorm=I=-16:TP=-1.5
ffmpeg -i file:///tmp/a.mov -x264-params keyint=60:me=umh -pass 2 -force_key_frames 0,5 -bsf:v h264_mp4toannexb -c:a pcm_s16le -f s16le pipe:1 'udp://@239.0.0.1:1234?pkt_size=1316'
ffprobe -v quiet -print_format json -show_entries stream=width,height,codec_name -select_streams v:0 -of csv=p=0 clip.mkv
convert 'in.gif[0]' -auto-orient -resize '800x600>' -gravity SouthEast -extent 800x600+10+10 -background '#ff00aa' -filter Lanczos -quality 85% +repage -define webp:lossless=true png:-
curl -fsSL -X POST --max-time 30 -F file=@a.jpg -o out.json 'https://api.example/v1/images/12/resize?w=200'
node --max-old-space-size=4096 --import tsx server.ts --port 8080 --mode thumbs
ffmpeg -nostdin -fflags +genpts+igndts -itsoffset 1 -vf "select='eq(pict_type,I)'" -loop 1 -movflags +faststart+frag_keyframe a.mp4
gst-launch-1.0 videotestsrc ! x264enc
npm run transcode:hd -- --workers 4
env NODE_ENV=staging nice -n 5 ffmpeg -j4
`)('stays as it is: %s', (line) => {
  expect(maskSecrets(split(line))).toEqual(split(line));
  expect(maskStored(split(line))).toEqual(split(line));
  expect(maskShellLine(line)).toEqual([line]);
});

test.for([
  ['rtsp://admin:p/w?rd@10.0.0.2:554/h264/ch1', 'rtsp://***@10.0.0.2:554/h264/ch1'],
  ['rtsp://10.0.0.2/user=admin&password=1234', 'rtsp://10.0.0.2/***'],
  ['http://iptv.example:8080/live/alice/123456/1234.ts', 'http://iptv.example:8080/live/***/***/***.ts'],
  ['rtmp://a.example/live2/video', 'rtmp://a.example/live2/***'],
  ['srt://a.example:9000?streamid=abc&passphrase=1', 'srt://a.example:9000?streamid=***&passphrase=***'],
  ['https://a.example:8443/v.m3u8?user=a@b.example', 'https://***'],
  ['https://u:p@a.example/to/@someone', 'https://***'],
  ['[f=flv]rtmp://a/app/one|[f=flv]rtmp://b/app/two', '[f=flv]rtmp://a/app/***|[f=flv]rtmp://b/app/***'],
  [
    String.raw`-vf movie='rtsp\://admin\:pw@cam/live'[pip];[in][pip]overlay`,
    '-vf movie=rtsp://***@cam/live[pip];[in][pip]overlay',
  ],
  ['-vf drawtext=text=hello:x=10,hflip', '-vf drawtext=text=***:x=10,hflip'],
  ['-filter:v drawtext=text=hello', '-filter:v drawtext=text=***'],
  ['-metadata title=hello -rtmp_app live/hello hello', '-metadata title=*** -rtmp_app *** ***'],
  ['--password 123456 --token=test -p 1234 PIN=1234', '--password *** --token=*** -p *** PIN=***'],
  ['-passphrase -abc_def --use-auth -i --no-auth a.mp4', '-passphrase *** --use-auth -i --no-auth a.mp4'],
  ['-uadmin:abc -phunter -p1234 -Xy12AbCdEf34', '-u*** -p*** -p*** -X***'],
  ['-ahunter2 -wsecretpassword -kdeadbeefcafe1234', '-a*** -w*** -k***'],
  ['-sSu 4815:162342 -fsSLu test:1234', '-sSu *** -f*** ***'],
  ['aGVsbG8= run hello 4111-1111-1111-1111', '*** run *** ***'],
  ['/nowhere/hello/a.mp4 /tmp/hello', '***.mp4 /tmp/***'],
])('%s', ([words, masked]) => {
  const command = maskSecrets(['tool', ...words.split(' ')]);
  expect([command.join(' '), maskStored(command)]).toEqual([`tool ${masked}`, command]);
});

test.for([
  [`ffmpeg -i 'rtsp://u:two words@cam/1' -passphrase "a b"`, `ffmpeg -i 'rtsp://***@cam/1' -passphrase ***`],
  [
    'cd /tmp && KEY=abc ./MP4Box "$1" $HOME 2>&1 | tee a.log',
    'cd /tmp && KEY=*** ./MP4Box "$1" $HOME 2>&1 | tee a.log',
  ],
  ['upload --token \\\n  abc\ncwebp $(cat hello)', 'upload --token \\\n  ***\ncwebp $(cat ***)'],
  [`bash -lc 'sleep 1; login hello'`, `bash -lc 'sleep 1; login ***'`],
  [`login -p hel;lo '$HELLO'`, 'login -p ***;*** ***'],
  ['cat <<END\nhello\nEND', 'cat ***'],
  [`login 1 'hello; there`, 'login 1 ***'],
])('the script %j', ([script, masked]) => {
  expect(maskShellLine(script)).toEqual([masked]);
});

test("a process's title is masked as a command", () => {
  expect(maskSecrets(['npm run deploy hello'])).toEqual(['npm run deploy ***']);
});

test('a path stays if it exists where the command runs', ({ project }) => {
  mkdirSync(project.path('holiday'));
  const paths = ['holiday', project.write('holiday/a b=c', ''), 'holiday/new.mp4'].map((path) => `./${path}`);
  expect(maskSecrets(['ls', 'holiday', ...paths, 'hello/..'], project.folder)).toEqual([
    'ls',
    'holiday',
    ...paths,
    '***',
  ]);
  expect(maskSecrets(['ls', 'holiday'])).toEqual(['ls', '***']);
});

test('a stored command keeps the paths of another machine, and loses what weaker masks let through', () => {
  const kept = ['/opt/node', '/srv/app/server', 'clips/my clip.mp4'];
  expect(maskStored([...kept, 'live/hello', 'cam.example/hello/1.ts', '/K7MDENGbPxRfi8/x'])).toEqual([
    ...kept,
    '***',
    '***.ts',
    '***',
  ]);
});

test("a program's message loses what its command lost", () => {
  const command = ['ffmpeg', '-i', 'rtsp://admin:hunter%32@cam/live'];
  expect(withoutSecrets('cam refused admin with hunter2', command, maskSecrets(command))).toBe(
    'cam refused *** with ***',
  );
});

const PLACES = lines`
§
--any §
--any=§
-x§
-passphrase -§
ANY=§
-b a=1:any=§
-H Authorization:a§
-d {"any":"§"}
any/§/1.ts
-i rtsp://user:§@camera/live
-i rtsp://§@camera/live
-i https://a.example/§/1.ts
-i https://a.example:8443/a?any=§&w=1
-i https://a.example/a?§#§
-vf movie=rtsp\\://user\\:§@camera/live[a];[in][a]overlay
-vf drawtext=text='§':x=1
-f tee [f=flv]rtmp://a.example/app/§|[f=flv]rtmp://b.example/app/§
`;

test('no planted secret survives, whatever is around it', () => {
  const letters = (all, maxLength) => fc.string({ unit: fc.constantFrom(...all), maxLength });
  const edge = fc.oneof(letters('abcXYZ0189-_+/=', 12), letters('@/:?#&=|%+-_.,;!$*()[] "\\aZ9', 4));
  const others = fc.subarray(['-y', '-c:v', 'libx264', '--token', '-preset', '-vf', 'out.mp4', '-f', 'lavfi', '-i']);
  fc.assert(
    fc.property(fc.constantFrom(...PLACES), edge, edge, others, (place, before, after, first) => {
      const words = place.split(' ').map((word) => word.replaceAll('§', () => `${before}q7XSECRET9z${after}`));
      const command = ['tool', ...first, ...words, '-y'];
      for (const each of [command, ['sh', '-c', join(command)]])
        expect(maskSecrets(each).join(' ')).not.toContain('SECRET');
    }),
  );
});

test('any text is masked without an error', () => {
  const word = fc.oneof(fc.string({ unit: 'binary' }), fc.string(), fc.constantFrom('sh', '-c', '-vf', '__proto__'));
  fc.assert(fc.property(fc.array(word), (command) => void expect(maskSecrets(command)).toHaveLength(command.length)));
});

test('a huge command is cut short, and no text takes long', () => {
  expect(maskShellLine(`ffmpeg ${'-y '.repeat(1e6)}`)[0]).toMatch(/^ffmpeg (-y ){1000,2000}\*\*\*$/);
  expect(maskSecrets(Array(1e6).fill('1')).length).toBeLessThan(1000);
  for (const unit of ['a', '-a', 'a.', 'a://', ' -', '((a)', 'a=b,', "'", '"\\', 'a=\\', 'a=://,', '/', 'sh -c '])
    for (const start of [[], ['ffmpeg', '-vf'], ['sh', '-c']])
      for (const length of [8000, 1e6]) maskSecrets([...start, unit.repeat(length / unit.length)]);
});
