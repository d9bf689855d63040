// docs/cli.md ends with every command's own help, so the two cannot drift apart.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { test } from '../support/project.js';
import { root } from '../support/tools.js';

test('the page for the command line is up to date', async ({ project }) => {
  const page = join(root, 'docs/cli.md');
  const [opening] = readFileSync(page, 'utf8').split(/(?=^## framescope )/m);
  const { stdout } = await project.cliOk('--help');
  const commands = stdout.match(/(?<=^ {2})\w+(?= \[options\])/gm);
  expect(commands).toContain('run');
  const sections = [];
  for (const name of commands)
    sections.push(
      `## framescope ${name}\n\n\`\`\`text\n${(await project.cliOk(name, '--help')).stdout.trim()}\n\`\`\`\n`,
    );
  await expect(opening + sections.join('\n')).toMatchFileSnapshot(page);
});
