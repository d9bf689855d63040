// Follows each page: writes the files that its blocks name, and runs its `sh` blocks.
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { CLI, test } from '../support/project.js';
import { needProgram, root } from '../support/tools.js';

const PAGES = [
  'README.md',
  ...readdirSync(join(root, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
const textOf = (page) => readFileSync(join(root, page), 'utf8');

test.for(PAGES.filter((page) => /^```(sh|js)$/m.test(textOf(page))))(
  'the examples of %s run',
  async (page, { project, skip }) => {
    mkdirSync(project.path('node_modules/.bin'));
    symlinkSync(CLI, project.path('node_modules/.bin/framescope'));
    symlinkSync(join(root, 'node_modules/@opentelemetry'), project.path('node_modules/@opentelemetry'));
    symlinkSync(join(root, 'examples/node_modules/sharp'), project.path('node_modules/sharp'));
    project.write('package.json', '{}');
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
    await project.succeed(['sh', '-e', '-c', script], {
      npm_config_local_prefix: project.folder,
      npm_config_offline: 'true',
    });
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
