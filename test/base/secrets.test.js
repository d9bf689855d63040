import fc from 'fast-check';
import { expect, test } from 'vitest';
import { maskSecrets } from '../../lib/base/secrets.ts';

test.for([
  ['rtsp://admin:p@ss/w?rd@10.0.0.2:554/h264/ch1', 'rtsp://***@10.0.0.2:554/h264/ch1'],
  ['rtsp://10.0.0.2/user=admin&password=tlJwpbo6&channel=1', 'rtsp://10.0.0.2/user=admin&password=***'],
  ['rtsps://10.0.0.1:7441/Xy12AbCdEf34GhIj?enableSrtp', 'rtsps://10.0.0.1:7441/***?***'],
  ['rtmp://a.example/live2/abcd-efgh', 'rtmp://a.example/live2/***'],
  ['srt://a.example:9000?streamid=abc&passphrase=def', 'srt://a.example:9000?streamid=***&passphrase=***'],
  ['https://a.example:8443/v.m3u8?user=a@b.example&t=1', 'https://***'],
  ['https://a.example/logo@2x.png?user=a@b.example', 'https://a.example/logo@2x.png?user=***'],
  [
    '[f=flv]rtmp://a.example/app/one|[f=flv]rtmp://b.example/app/two',
    '[f=flv]rtmp://a.example/app/***|[f=flv]rtmp://b.example/app/***',
  ],
  [
    `ffmpeg -i 'rtsp://u:two words@cam/1' -passphrase "a b" -pass 2 out.mp4`,
    `ffmpeg -i 'rtsp://***@cam/1' -passphrase *** -pass 2 out.mp4`,
  ],
  ['--api-key=abc', '--api-key=***'],
  ['--password=two words', '--password=***'],
  ['STREAM_KEY=abc node app.js', 'STREAM_KEY=*** node app.js'],
  ['Authorization: Bearer abc', 'Authorization: ***'],
])('%s', ([word, masked]) => {
  expect(maskSecrets([word])).toEqual([masked]);
});

test.for([
  `'true' '-passphrase' 'SECRET' "-headers" "X-Foo: SECRET"`,
  String.raw`-headers $'X-Foo: SECRET\r\n' -password "a\"SECRET"`,
  'upload --token \\\n  SECRET --privateKey SECRET --password-admin SECRET -cryptokey SECRET',
  'SECRET_KEY_BASE=SECRET API_KEY_2=SECRET SSHPASS=SECRET gst-launch rtspsrc user-pw=SECRET',
  `curl -u admin:SECRET --oauth2-bearer SECRET -H 'X-Auth-Key: SECRET' -d '{"password":"SECRET"}'`,
  'openssl -passin pass:SECRET; ffmpeg -srtp_out_params SECRET',
  'https://a.example/bot123456:SECRETabcdefghij0123456789/send',
])('nothing is left of the secrets in %s', (script) => {
  expect(maskSecrets([script])[0].replace('SECRET_KEY', '')).not.toContain('SECRET');
});

test("a flag's value is masked by the flag's name", () => {
  expect(maskSecrets(['-headers', 'X: 1', '--token', 'abc', '-decryption_key', '00ff', '--no-auth', '-i'])).toEqual([
    '-headers',
    '***',
    '--token',
    '***',
    '-decryption_key',
    '***',
    '--no-auth',
    '-i',
  ]);
});

test('an ordinary command stays as it is', () => {
  const command =
    'ffmpeg -i file:///in/a@2x.mov -pass 2 -force_key_frames 0,5 -x264-params keyint=60 -vf colorkey=green,highpass=f=200,scale=w=320:h=-1 https://a.example/videos/clip.mp4'.split(
      ' ',
    );
  expect(maskSecrets(command)).toEqual(command);
  expect(maskSecrets([command.join(' ')])).toEqual([command.join(' ')]);
});

test('no password of a URL survives, whatever it is made of and wherever it stands', () => {
  const parts = fc.string({ unit: fc.constantFrom(...'@/:?#&=|%+-_.,;!$*()[]aZ9'), maxLength: 6 });
  fc.assert(
    fc.property(parts, parts, (before, after) => {
      const url = `rtsp://user:${before}SECRET${after}@camera/live`;
      for (const word of [url, `--input=${url}`, `ffmpeg -i ${url} out.mp4`, `ffmpeg -i "${url}" out.mp4`])
        expect(maskSecrets([word])[0]).not.toContain('SECRET');
    }),
  );
});

test('a long word takes no quadratic time', () => {
  for (const unit of ['a', '-a', 'a.', 'a://', '?', ' -', 'key ', '-key "'])
    expect(maskSecrets([unit.repeat(60_000)])).toHaveLength(1);
}, 5000);
