// Follows each page: writes the files that its blocks name, and runs its `sh` blocks.
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { basename, delimiter, dirname, join } from 'node:path';
import { expect } from 'vitest';
import { CAUSES } from '../../lib/protocol/causes.ts';
import { CLI, test } from '../support/project.js';
import { needProgram, nodeOf, root } from '../support/tools.js';

const PAGES = [
  'README.md',
  'CONTRIBUTING.md',
  'CHANGELOG.md',
  ...readdirSync(join(root, 'docs'), { recursive: true })
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
const textOf = (page) => readFileSync(join(root, page), 'utf8');

/** What each guide's commands must print: the cause that its program plants. */
const PLANTED = {
  'ci-gate.md': /The whole run is [\d.]+% slower .*media:encode: The new side is [\d.]+% slower .* led by \d*0,/,
  'image-service.md':
    /1\. \d+ of 150 images were late\. \d+ waited for one of libuv's 4 threads.*More: .* 150 images in(?!.*libuv)/,
  'growing-memory.md': /Buffers are kept: memory grows by [\d.]+ MB for each image.*`remember`.*peaked at [12]\d\d MB/,
  'nsight-systems.md': / 5 [\d., ]+ PushPop media:verify/,
  'production.md': /died during frame 137 of uploads:convert/,
  'real-time.md': /slept in live:filter.*frame 40.*`reloadOverlay`.*too many late frames.*no frame was late/,
  'slow-batch.md': /One image at a time leaves .*`convertAll`.*More: .* 40 images in(?!.*One image at a time)/,
  'slow-ffmpeg.md': /Try a cheaper filter than nlmeans.*More: .* It ran for(?!.*nlmeans)/,
  'transcode.md': /`medianBySorting`.*More: .* 75 frames(?!.*medianBySorting)/,
};

test.for(PAGES.filter((page) => /^```(sh|js)$/m.test(textOf(page))))(
  'the examples of %s run',
  async (page, { project, skip }) => {
    mkdirSync(project.path('node_modules/.bin'));
    symlinkSync(CLI, project.path('node_modules/.bin/framescope'));
    symlinkSync(join(root, 'node_modules/@opentelemetry'), project.path('node_modules/@opentelemetry'));
    for (const name of ['sharp', 'node-av'])
      symlinkSync(join(root, 'examples/node_modules', name), project.path('node_modules', name));
    project.write('package.json', '{}');
    // npx takes longer to start than most examples do to run, so only the README has the real one.
    if (page !== 'README.md')
      project.write('bin/npx', `#!/bin/sh\nPATH=${project.path('node_modules/.bin')}:$PATH exec "$@"`, 0o755);
    const blocks = [...textOf(page).matchAll(/^```(\w+)\n([^]*?)^```$/gm)].map(([, language, code]) => ({
      language,
      code,
    }));
    const script = blocks
      .filter(({ language }) => language === 'sh')
      .map(({ code }) => code)
      .join('');
    for (const { language, code } of blocks) {
      if (['js', 'yaml'].includes(language))
        expect(script).toContain(project.write(/^(?:\/\/|#) (\S+)/.exec(code)[1], code));
      if (language === 'csv') await project.cliOk('report', project.write('example.csv', code));
    }
    if (/^nsys /m.test(script)) needProgram(skip, 'nsys');
    if (/perf|focus/.test(script)) needProgram(skip, 'perf');
    if (/^ffmpeg /m.test(script)) needProgram(skip, 'ffmpeg');
    const node = textOf(page).includes('Node 22 or later') ? nodeOf(skip, 22) : process.execPath;
    const { stdout } = await project.succeed(['sh', '-e', '-c', script], {
      npm_config_local_prefix: project.folder,
      npm_config_offline: 'true',
      PATH: [project.path('bin'), dirname(node), process.env.PATH].join(delimiter),
    });
    if (page.startsWith('docs/guides/')) expect(stdout.replaceAll(/\s+/g, ' ')).toMatch(PLANTED[basename(page)]);
  },
);

test.for(PAGES)('the links of %s lead somewhere', (page) => {
  const broken = [...textOf(page).matchAll(/\]\((?!https:)([^)#]+)(?:#([^)]+))?\)/g)].filter(([, file, anchor]) => {
    const target = join(dirname(page), file);
    return (
      !existsSync(join(root, target)) ||
      (anchor && !new RegExp(`^#+ ${anchor.replaceAll('-', '.')}$`, 'im').test(textOf(target)))
    );
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test('every finding and warning has its row in the manual', () => {
  const findingCodes = /^ {2}code:\s+\| Cause([^;]*);$/m.exec(textOf('lib/analysis/findings/finding.ts'))[1];
  const codes = [...CAUSES, ...(findingCodes + textOf('lib/base/warnings.ts')).match(/(?<=\| ')[a-z-]+(?=')/g)];
  expect(new Set(textOf('docs/findings.md').match(/(?<=^\| `)[a-z-]+(?=`)/gm))).toEqual(new Set(codes));
});
