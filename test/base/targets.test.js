import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { maskEachPart, maskTarget } from '../../lib/base/masking/targets.ts';
import { msOfTimecode, toTimecode } from '../../lib/protocol/timecodes.ts';

test.for([
  '/',
  '/w_400,f_webp/http://127.0.0.1:3000/archive/15.jpg',
  '/unsafe/300x200/smart/photos/IMG_20240101_123456.JPG',
  '/users/42/avatar@2x.png?width=64&fit=cover&fm=avif',
  '/2024-01-31/my-trip-to-rome/key-frames.jpg',
  '/tiles/12/2048/1361.png',
  '/фото/猫.jpg',
  '/live/cam1/index.m3u8',
])('%s stays', (target) => expect(maskTarget(target)).toBe(target));

test.for([
  ['/_next/image?url=%2Fcats%2Ftom.jpg&w=640&q=75', '/_next/image?url=/cats/tom.jpg&w=640&q=75'],
  [
    '/_next/image?url=https%3A%2F%2Fcdn.test%2Fa.jpg%3Fsig%3Dabc&w=64',
    '/_next/image?url=https://cdn.test/a.jpg?sig=***&w=64',
  ],
  ['/a.png?token=hunter2&code=1234&email=a@b.test&hunter2#hunter2', '/a.png?token=***&code=***&email=***&***#***'],
  ['/w_400/https://admin:hun/ter2@camera.test/still.jpg', '/w_400/https://***@camera.test/still.jpg'],
  ['/w_400/http://hunter2@camera.test/still.jpg', '/w_400/http://***@camera.test/still.jpg'],
  ['/token/hunter2/a.png', '/token/***/a.png'],
  ['/live/mysecretkey.m3u8', '/live/***.m3u8'],
  ['/image/upload/s--Ai4Znfl3--/sample.jpg', '/image/upload/***/sample.jpg'],
  ['/a.png;jsessionid=hunter2', '/***'],
  ['/key=hunter2,w=64/a.png', '/***/a.png'],
  ['/avatars/alice@example.test/big.png', '/avatars/***/big.png'],
  ['/files/550e8400-e29b-41d4-a716-446655440000.jpg', '/files/550e***.jpg'],
  ['/files/550e8400-e29b-41d4-a716-446655440000', '/files/***'],
  ['/card/4111-1111-1111-1111', '/card/***'],
  ['/people/078-05-1120/photo.png', '/people/***/photo.png'],
  ['/d/sk_live_abcdefgh', '/d/***'],
  ['/stream/abcd-efgh-ijkl-mnop', '/stream/***'],
  ['/i/deadbeefcafebabe/a.jpg', '/i/***/a.jpg'],
  ['/still?src=rtmp://host/app/plain-words', '/still?src=rtmp://host/app/***'],
  ['/%E0%A4%A.png', '/***.png'],
])('%s becomes %s', ([target, masked]) => expect(maskTarget(target)).toBe(masked));

test('no place in a target keeps a random token', () => {
  const places = [
    '/T/a.png',
    '/a/T.png',
    '/a.png?w=T',
    '/a.png?T',
    '/i?url=%2FT.png',
    '/w_4/http://cdn.test/T',
    '/a.png?url=http%3A%2F%2Fh%2Fa%3Fs%3DT',
  ];
  fc.assert(
    fc.property(
      fc.nat(),
      fc.constantFrom('hex', 'base64url', 'base64'),
      fc.integer({ min: 20, max: 43 }),
      (seed, coding, length) => {
        const token = createHash('sha256').update(String(seed)).digest(coding).slice(0, length);
        for (const place of places) expect(maskTarget(place.replace('T', token))).not.toContain(token.slice(0, 16));
      },
    ),
  );
});

test('the shortcut for usual targets changes no answer', () => {
  const unit = fc.constantFrom(
    '/',
    '/',
    '-',
    '.',
    '_',
    'cat',
    'key',
    'live',
    'jpg',
    'strng',
    'abcdef',
    '12345',
    'x',
    '?w=1',
    '&q=2',
  );
  fc.assert(
    fc.property(fc.string({ unit, maxLength: 10 }), (text) => maskTarget(`/${text}`) === maskEachPart(`/${text}`)),
    { numRuns: 20_000 },
  );
});

test('any text gives a text, and a long one is cut first', () => {
  fc.assert(
    fc.property(
      fc.string({ unit: fc.constantFrom(...'/?&=%2F:@#.aA1é\0') }),
      (text) => typeof maskTarget(text) === 'string',
    ),
  );
  expect(maskTarget('/a'.repeat(1e6)).length).toBeLessThan(2100);
});

test('a timecode reads back as its milliseconds', () => {
  expect([8033.3, -21, 3_728_033, 59_999.6].map(toTimecode)).toEqual([
    '00:08.033',
    '-00:00.021',
    '1:02:08.033',
    '01:00.000',
  ]);
  fc.assert(fc.property(fc.integer({ min: -1e7, max: 2e12 }), (ms) => msOfTimecode(toTimecode(ms)) === ms));
  expect(msOfTimecode('soon')).toBeNaN();
});
