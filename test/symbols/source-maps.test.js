import { transformSync } from 'esbuild';
import fc from 'fast-check';
import { expect } from 'vitest';
import { labelOf } from '../../lib/symbols/functions.ts';
import { linkIn } from '../../lib/symbols/map-reader.ts';
import { SourceMaps } from '../../lib/symbols/source-maps.ts';
import { test } from '../support/project.js';

const SOURCE = `\n\nexport function denoise(turns: number) { return turns + "it's é".length; }`;
const built = transformSync(SOURCE, { loader: 'ts', minify: true, sourcemap: true, sourcefile: 'main.ts' });
const [CODE, MAP] = [built.code.trim(), built.map];
const changed = (fields) => JSON.stringify({ ...JSON.parse(MAP), ...fields });
const LINK = 'sourceMappingURL=';

/** The function's label, and why its map was not followed. */
function follow(project, ending, map = MAP, name = 'main.js') {
  project.write('the map', map);
  const script = project.path(project.write(name, CODE + ending));
  const maps = new SourceMaps(Date.now() + 1e6);
  const place = maps.placeOf({ name: 'denoise', script, line: 1, column: CODE.indexOf('(') + 1 });
  return [labelOf(place), maps.problemOf(script)];
}

test.for([
  ['on the last line of the code', `//# ${LINK}the%20map`],
  ['in a block comment', `\n/*# ${LINK}the%20map */\n`],
  ['indented, in the old form, before other comments', `\r\n  //@${LINK}the%20map \r\n//# debugId=1\r\n/* end */`],
  ['after an outdated link', `\n//# ${LINK}gone\n//# ${LINK}the%20map`],
  ['in a percent-encoded URL', `\n//# ${LINK}data:application/json;charset=utf-8,${encodeURIComponent(MAP)}`],
  ['in base64 within a block', `/*# ${LINK}data:application/json;base64,${Buffer.from(MAP).toString('base64')}*/`],
  ['behind a guard against inclusion', `//# ${LINK}the%20map`, `\ufeff)]}'\n${MAP}`],
  ['in sections', `//# ${LINK}the%20map`, `{"version":3,"sections":[{"offset":{"line":0,"column":0},"map":${MAP}}]}`],
])('a map is followed %s', ([, ending, map], { project }) => {
  expect(follow(project, ending, map)).toEqual(['denoise (main.ts:3)', undefined]);
});

test.for([
  `f("//# ${LINK}the%20map");`,
  `f(\`\n//# ${LINK}the%20map\n\`);`,
  `f('//# ${LINK}data:,'+x)`,
  `\n//# ${LINK}the%20map\nf();`,
])('no map is named by %j', (ending, { project }) =>
  expect(follow(project, ending)).toEqual(['denoise (main.js:1)', undefined]),
);

test.for([
  ['cut short', 'the%20map', MAP.slice(0, 50), 'not JSON'],
  ['no map', 'the%20map', '{}', 'mappings'],
  ['garbled', 'the%20map', changed({ mappings: 'AAAA,!!' }), 'mappings'],
  ['cut within a number', 'the%20map', changed({ mappings: 'AAAA,g' }), 'mappings'],
  ['missing', 'gone', MAP, 'ENOENT'],
  ['on a server', 'https://a.invalid/main.js.map', MAP, 'not on this machine'],
])('a map that is %s has its reason', ([, link, map, reason], { project }) => {
  expect(follow(project, `//# ${LINK}${link}`, map)).toEqual(['denoise (main.js:1)', expect.stringContaining(reason)]);
});

test('a package may name a map that it does not ship', ({ project }) => {
  expect(follow(project, `//# ${LINK}gone`, MAP, 'node_modules/a/main.js')[1]).toBeUndefined();
});

test('the last link is found whatever comes before it', () => {
  const code = fc.array(fc.oneof(fc.string(), fc.constantFrom('\n', `//# ${LINK}old`, `/*# ${LINK}old`, '*/')));
  fc.assert(fc.property(code, (parts) => linkIn(`${parts.join('')}\n//# ${LINK}a.map\n`) === 'a.map'));
});

test('a damaged map is warned of, also once the files are gone', async ({ project }) => {
  project.write('bad.map', '{"cut');
  const command = project.program(`domain().frames('f').run(() => spin(200));\n//# ${LINK}bad.map`);
  const { path } = await project.record(command, '--stacks');
  project.write(command[1], '');
  expect((await project.report(path)).warnings.filter(({ message }) => message.includes('source map'))).toEqual([
    { code: 'no-symbols', message: expect.stringContaining(`${command[1]} cannot be read (it is not JSON)`) },
  ]);
});
