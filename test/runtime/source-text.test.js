// V8 names code by its pattern, its URL or whatever the program gave. None of that may leave the process.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect } from 'vitest';
import { test } from '../support/project.js';
import { nodeOf, root } from '../support/tools.js';

const { nameWithoutSource } = createRequire(import.meta.url)(join(root, 'build/Release/framescope.node'));

// It counts CPU time, so that a busy machine takes no samples away.
const BURN = `const from = process.cpuUsage().user; while (process.cpuUsage().user < from + 6e4) for (let i = 0; i < 1e5; i++);`;

const inlineMap = (map) => `//# sourceMappingURL=data:application/json;base64,${btoa(JSON.stringify(map))}`;

function writeScripts(project) {
  const map = { version: 3, names: ['SECRET'], sourcesContent: ['SECRET'], mappings: 'AAAA' };
  const sources = ['https://me:SECRET@host/mapped.ts?key=SECRET'];
  project.write('mapped.mjs', `export function mapped() { ${BURN} }\n${inlineMap({ ...map, sources })}`);
  project.write('queried.mjs', `export function queried() { ${BURN} }`);
  return `import vm from 'node:vm';
    const code = (name) => \`const \${name}Key = 'SECRET'; function \${name}() { ${BURN} } \${name}();\`;
    function redact() {
      const [pattern, from] = [new RegExp('(?:a|b)+SECRET', 'g'), process.cpuUsage().user];
      while (process.cpuUsage().user < from + 1e5) 'ab'.repeat(500).replace(pattern, '');
    }
    redact();
    eval(code('inEval') + '//# sourceURL=https://host/a.js?SECRET');
    new Function(code('inFunction'))();
    vm.runInThisContext(code('namedByCode'), { filename: code('SECRET') });
    vm.runInThisContext(code('fetched'), { filename: 'https://me:SECRET@host/fetched.js?key=SECRET#SECRET' });
    await import('data:text/javascript,' + code('inData'));
    await import('data:text/javascript,' + code('inLongData') + '/* SECRET */'.repeat(500));
    (await import('./queried.mjs?key=SECRET')).queried();
    (await import('./mapped.mjs?key=SECRET')).mapped();
    await once(new Worker(new URL('data:text/javascript,' + encodeURIComponent(code('inWorker')))), 'exit');
    await once(new Worker(code('inEvalWorker'), { eval: true }), 'exit');`;
}

test.for([
  [20, ['--enable-source-maps']],
  [26, []],
])(
  'on Node %i, functions keep their names, and no file has their source',
  async ([version, flags], { project, skip }) => {
    project.node = nodeOf(skip, version);
    await project.cliOk('run', '-o', 'rec', '--', ...project.program(writeScripts(project), ...flags));
    expect(project.list('rec')).toEqual(expect.arrayContaining(['framescope-names.json', 'report.html']));
    expect(project.list('rec').filter((name) => project.read(`rec/${name}`).includes('SECRET'))).toEqual([]);
    const { stdout } = await project.cliOk('export', 'rec', '--format', 'folded');
    expect(stdout).toMatch(/;redact \(program0.mjs:\d+\);(String.prototype.replace;)?\(RegExp\) \d/);
    const places = [
      'fetched (fetched.js:1)',
      'inData (data URL:1)',
      'inWorker (data URL:1)',
      'queried (queried.mjs:1)',
    ];
    for (const name of [
      ...places,
      '(mapped.ts:1)',
      'inEval',
      'inFunction',
      'namedByCode',
      'inLongData',
      'inEvalWorker',
    ])
      expect(stdout).toContain(name);
  },
);

test.for([
  'JS:decode /app/my codec (old)/c#/main.js:12:3',
  'JS:o+hot file:///app/node_modules/@scope/a%20b/main.mjs:1:1',
  'JS:get size node:internal/a:5:9',
  'JS:get /app/my codec/main.js:1:1',
  'JS:get #größe https://host:8080/@scope/a@1/b.js:1:1',
  'JS:Decoder.<computed> evalmachine.<anonymous>:1:1',
  'JS: [worker eval]:1:1',
  'Eval: :1:1',
  'Script: file:///app/main.mjs',
  'JS:filter<unsigned char>(int, char*)-7-turbofan',
  'Builtin:JsonParse',
])('%s stays as it is', (name) => {
  expect(nameWithoutSource(name)).toBe(name);
});

test.for([
  ['RegExp.> src: a+', 'RegExp:'],
  ['JS:on key file:///a.mjs?b:1:2', 'JS:on… file:///a.mjs:1:2'],
  ['JS:f /app/a.vue?vue&b:1:2', 'JS:f /app/a.vue:1:2'],
  ['JS:f https://me:pass/word@host/a.js:1:2', 'JS:f https://:1:2'],
  ['JS:f javascript:run():1:2', 'JS:f :1:2'],
  ['JS:f // a comment:1:2', 'JS:f :1:2'],
  ['JS:a=1;b /a.js:1:2', 'JS: /a.js:1:2'],
])('%s becomes %s', ([name, kept]) => {
  expect(nameWithoutSource(name)).toBe(kept);
});

test('whatever a pattern, a data URL or a query holds, none of it is kept', () => {
  const pieces = [' ', ' /', ':', ':1', '://', '@', '?', '\n', ' data:', ' node:', 'get ', '-1-liftoff', 'SECRET'];
  const text = fc.array(fc.constantFrom(...pieces)).map((some) => some.join(''));
  const owner = fc.constantFrom('JS:', 'JS:f', 'JS:get', 'JS:get x', 'JS:GET /users', 'Script:');
  const script = fc.constantFrom('data:text/javascript,', 'https://host/a?', 'file:///a#');
  fc.assert(
    fc.property(owner, script, text, (start, url, rest) => {
      for (const name of [`${start} ${url}${rest}`, `RegExp:${rest}`])
        expect(nameWithoutSource(name)).not.toContain('SECRET');
    }),
  );
});
