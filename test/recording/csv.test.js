import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseColumns } from '../../lib/recording/csv/chosen-columns.ts';
import { importCsv } from '../../lib/recording/csv/import.ts';
import { readWhole } from '../../lib/recording/whole-tables.ts';

function read(contents, mark, chosen) {
  const recording = importCsv(
    'in.csv',
    [['in.csv', Buffer.from(contents)]],
    mark,
    undefined,
    chosen && parseColumns(chosen),
  );
  const { scopes, warnings } = recording;
  const [{ frame, elapsed, columns }] = readWhole(recording, scopes).get(scopes[0]);
  return {
    frame: [...frame],
    elapsed: [...elapsed],
    ...Object.fromEntries([...columns].map(([name, { values }]) => [name, [...values]])),
    codes: warnings.map(({ code }) => code),
  };
}

const CLEAN = 'frame,elapsed,instructions\n0,1234.5,8200000\n1,1100000,\n';
const VALUES = { frame: [0, 1], elapsed: [1234.5, 1_100_000], instructions: [8_200_000, NaN] };

test.for(
  Object.entries({
    clean: CLEAN,
    'a BOM and CRLF': `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`,
    'a DOS end mark': `${CLEAN}\x1a`,
    'big-endian UTF-16': Buffer.from(`\ufeff${CLEAN}`, 'utf16le').swap16(),
    'CR alone': CLEAN.replaceAll('\n', '\r'),
    'UTF-16 with tabs': Buffer.from(`\ufeff${CLEAN.replaceAll(',', '\t')}`, 'utf16le'),
    'Windows-1252': Buffer.from('frame,elapsed (µs),instructions\n0,1.2345,8200000\n1,1100,', 'latin1'),
    'semicolons, decimal commas and points for thousands':
      'sep=;\nframe;elapsed;instructions\n0;1.234,5;8.200.000\n1;1 100 000;\n',
    'quoted thousands': '"frame","elapsed","instructions"\n"0","1,234.5","8,200,000"\n1,"1,100,000",""\n',
    exponents: 'frame,elapsed,instructions\n0.0,1.2345E+03,8.2e+06\n1.0,1.1e6,NaN\n',
    'upper case and spaces': 'FRAME , ELAPSED , INSTRUCTIONS\n0 , 1234.5 , 8200000\n1 , 1100000 , N/A\n',
    'a title and blank rows':
      'Decoder run, frame times\n\n,,\nframe,elapsed,instructions\n\n0,1234.5,8200000\n,,\n1,1100000\n\n',
    'an unnamed index': ',frame,elapsed,instructions,\n7,0,1234.5,8200000,\n8,1,1100000,,\n',
    milliseconds: 'elapsed_ms,instructions,Frame ID\n0.0012345,8200000,0\n1.100,,1\n',
  }),
)('%s', ([, contents]) => {
  expect(read(contents)).toEqual({ ...VALUES, codes: [] });
});

test.for([
  ['UTF-8', '', 'utf8', ['Größe', 'Grüße'], []],
  ['UTF-16', '\ufeff', 'utf16le', ['Größe', 'Grüße'], []],
  ['Windows-1252', '', 'latin1', ['Gr\ufffd\ufffde'], ['not-utf8']],
])('names in %s are told apart, or a warning says that they are not', ([, mark, encoding, names, codes]) => {
  const bytes = Buffer.from(`${mark}scope,frame,elapsed\nGröße,0,1\nGrüße,0,2\n`, encoding);
  const { scopes, warnings } = importCsv('in.csv', [['in.csv', bytes]]);
  expect([scopes.map(({ name }) => name), warnings.map(({ code }) => code)]).toEqual([names, codes]);
});

test("Windows-1252's marks in numbers give the same values, and a warning names the doubt", () => {
  const text = 'frame;elapsed;instructions\n0;1\xa0234,5;8\x92200\x92000\n1;1\xa0100\xa0000;\x96';
  expect(read(Buffer.from(text, 'latin1'))).toEqual({ ...VALUES, codes: ['not-utf8'] });
});

test.for(['utf8', 'latin1'])('a column with accents in %s can be chosen', (encoding) => {
  const bytes = Buffer.from('Durée (µs),n\n2,7\n', encoding);
  expect(read(bytes, undefined, 'elapsed=durée (µs)')).toMatchObject({ elapsed: [2000], codes: [] });
});

test('a file that no string can hold is refused', () => {
  expect(() => importCsv('in.csv', [['in.csv', Buffer.alloc(2 ** 29)]])).toThrow('the limit is 500,000,000');
});

test('a column of text, a total and a last row that is cut off are left out with a warning', () => {
  expect(
    read('frame,elapsed,type,instructions\n0,1234.5,"I\nkey",8200000\n1,1100000,P,\nTotal,1101234.5,,8200000\n2,12'),
  ).toEqual({ ...VALUES, codes: ['rows-skipped', 'column-skipped'] });
});

test('a doubtful mark is settled by another number, by the delimiter or by the option', () => {
  expect(read('frame;elapsed\n0;1.234\n1;2,5').elapsed).toEqual([1234, 2.5]);
  expect(read('frame;elapsed\n0;1.234\n1;2.345\n2;2.5').elapsed).toEqual([1.234, 2.345, 2.5]);
  expect(read('frame;elapsed\n0;1,234').elapsed).toEqual([1.234]);
  expect(read('frame,elapsed\n0,"1,234"\n1,1.234').elapsed).toEqual([1234, 1.234]);
  expect(read('frame;elapsed\n0;1.234', ',').elapsed).toEqual([1234]);
});

test.for([
  ['frame;elapsed\n0;7\n1;1.234', 'line 3: "1.234" is ambiguous'],
  ['frame;elapsed;cycles\n0;7;12,345', 'line 2: "12,345" is ambiguous'],
  ['frame;elapsed\n0;1.5\n1;2,5', 'line 3: "2,5" has another decimal mark than "1.5" on line 2'],
  ['frame,elapsed\n0,1,5', 'line 2: the row has more cells'],
  ['frame,elapsed\n0,fast', 'line 2: "fast" in the column "elapsed" is not a number'],
  ['frame,elapsed,n\n0,1,2\n1,1,0x10', 'line 3: "0x10" in the column "n"'],
  ['frame,elapsed\n0,1\n,2', 'line 3: the row has no frame'],
  ['frame,elapsed\n0,-1', 'line 2: elapsed is negative'],
  ['frame,elapsed\n0,"1', 'line 2: a quote is opened'],
  ['frame,elapsed\n0,1\nframe,elapsed\n', 'line 3: the header comes a second time'],
  ['frame,elapsed,elapsed_ms\n0,1,1', 'line 1: two columns are both "elapsed"'],
  ['frame,elapsed (ticks)\n0,1', 'line 1: the header has no elapsed column'],
  ['frame,elapsed\n', 'a header and no rows'],
  ['POC,Wall time\n0,1\nSummary\nCommand,Elapsed Time\nx,6', 'Its columns are "POC", "Wall time"'],
  ['name,age\nx,1', 'not a framescope recording'],
])('%j is refused: %s', ([contents, message]) => {
  expect(() => read(contents)).toThrow(message);
});

const TWO_FRAMES = { frame: [0, 1], elapsed: [12.5e6, 7e6] };
const SKIPPED = 'column-skipped';

test.for([
  [
    'MangoHud',
    'os,cpu\nLinux,Zen\nfps,frametime,elapsed\n80,12.5,1000\n142,7,2000\n',
    'elapsed=frametime:ms',
    { fps: [80, 142], codes: [] },
  ],
  [
    'PresentMon',
    'Application,SwapChainAddress,msBetweenPresents\na.exe,0x1F,12.5\na.exe,0x1F,7\n',
    'elapsed=MsBetweenPresents:ms',
    { codes: [SKIPPED] },
  ],
  [
    'x265',
    'POC, List 0, Wall time (ms)\n0, -, 12.5\n1, 0 1, 7\n\nSummary\nCommand, Time, FPS, Y\n3, 1, 9, 4\n',
    'frame=POC,elapsed=Wall time (ms)',
    { codes: ['rows-skipped', SKIPPED] },
  ],
  [
    'nsys',
    'Processing [a.sqlite]...\nDuration (ns),Name\n12500000,a\n5,b\n7000000,a\n',
    'scope=Name,elapsed=Duration (ns)',
    { codes: [] },
  ],
  [
    'no frames, and a note',
    'n,elapsed_ms\n1,12.5\npaused here\n2,7\n',
    undefined,
    { n: [1, 2], codes: ['rows-skipped'] },
  ],
  ["a spreadsheet's error", 'fps,time\n#DIV/0!,12.5\n2,7\n', 'elapsed=time:ms', { codes: [SKIPPED] }],
  ['dav1d', '12500000\n7000000\n', undefined, { codes: [] }],
  ['one column', 'elapsed_ms\n12,5\n7\nTotal\n', undefined, { codes: ['rows-skipped'] }],
  [
    'counters with one name',
    'frame,n,m,n,elapsed_ms\n0,1%,2,3%,12.5\n1,1,2,3,7\n',
    undefined,
    { m: [2, 2], codes: [SKIPPED] },
  ],
  ['summed frames', 'thread,frame,elapsed_ms\na,0,12.5\na,1,7\nTotal,1,19.5\n', undefined, { codes: ['rows-skipped'] }],
])('a log is read as it is: %s', ([, contents, chosen, rest]) => {
  expect(read(contents, undefined, chosen)).toEqual({ ...TWO_FRAMES, ...rest });
});

test('a last row whose time is no sum is kept, whatever its name', () => {
  expect(read('thread,frame,elapsed\na,0,5\na,1,7\ntotal,2,9\n').elapsed).toEqual([5, 7, 9]);
});

test('a time that only rises gets a warning', () => {
  const times = Array.from({ length: 12 }, (_, row) => 10 * row);
  expect([times, [50, ...times]].map((each) => read(`elapsed\n${each.join('\n')}`).codes)).toEqual([
    ['running-clock'],
    [],
  ]);
});

test.for([
  [undefined, /columns are "fps", "time".*--columns/],
  ['elapsed=tim:ms', /no "tim" column. Its columns are "fps", "time"/],
  ['elapsed=time', /unit of the column "time" is unknown/],
  ['elapsed=time:hours', /unit of the column "time" is unknown/],
  ['length=time', /"length=time" is not one/],
  ['elapsed=time:ms,frame=time', /twice/],
])('the columns %s are refused', ([chosen, message]) => {
  expect(() => read('fps,time\n1,2\n', undefined, chosen)).toThrow(message);
});

test('a counter named starts is not start in seconds', () => {
  expect(read('frame,elapsedMs,starts\n0,1,2')).toMatchObject({ elapsed: [1e6], starts: [2] });
});

test('past the limit, a file is refused before its rows are read', () => {
  expect(() =>
    read(Buffer.concat([Buffer.from('frame,elapsed\nnot a number'), Buffer.alloc(50_000_001, '\n')])),
  ).toThrow('the limit is 50,000,000');
});

test('every number reads back exactly, with either decimal mark', () => {
  const number = fc.oneof(
    fc.double({ min: 0, noNaN: true, noDefaultInfinity: true }),
    fc.nat().map((value) => value / 1000),
  );
  fc.assert(
    fc.property(fc.array(number, { minLength: 1 }), fc.boolean(), (values, isGerman) => {
      const text = `frame,elapsed\n${values.map((value, frame) => `${frame},${value}`).join('\n')}`;
      expect(read(isGerman ? text.replaceAll(',', ';').replaceAll('.', ',') : text).elapsed).toEqual(values);
    }),
  );
});

test('any damage gives a recording or a coded error', () => {
  const piece = fc.constantFrom(
    ',',
    ';',
    '"',
    '\n',
    '\r',
    '.',
    '-',
    'e',
    '1',
    '999',
    '9'.repeat(19),
    ' ',
    'x',
    '\0',
    '\ufeff',
  );
  const header = fc.constantFrom('frame,elapsed,n\n', 'scope;run;pass;frame;thread;elapsed;estimated\n');
  fc.assert(
    fc.property(header, fc.array(piece, { maxLength: 40, size: 'max' }), (start, pieces) => {
      try {
        return read(start + pieces.join('')).frame.every(Number.isFinite);
      } catch (error) {
        return error.name === 'FramescopeError';
      }
    }),
    { numRuns: 20 * fc.readConfigureGlobal().numRuns },
  );
});
