// docs/api.txt records what programs may rely on. Lines may be added to it, and never taken away.
import { join } from 'node:path';
import ts from 'typescript';
import { expect } from 'vitest';
import { test } from '../support/project.js';
import { root } from '../support/tools.js';

const ENTRIES = { framescope: 'dist/types/index.d.ts', 'framescope/otel': 'dist/types/otel.d.ts' };
const JSON_TYPES = {
  report: ['lib/analysis/report.ts', 'Report'],
  compare: ['lib/analysis/compare.ts', 'Comparison'],
  focus: ['lib/analysis/focus-result.ts', 'FocusResult'],
  doctor: ['lib/tools/doctor/doctor.ts', 'Diagnosis'],
  'events.events[]': ['lib/tools/doctor/catalogue.ts', 'CatalogueEntry'],
  'result.json': ['lib/tools/profilers/artifact.ts', 'ProfileResult'],
};

const files = [...Object.values(ENTRIES), ...Object.values(JSON_TYPES).map(([file]) => file)].map((file) =>
  join(root, file),
);
const program = ts.createProgram(files, {
  strict: true,
  module: ts.ModuleKind.NodeNext,
  target: ts.ScriptTarget.ESNext,
  types: ['node'],
});
const checker = program.getTypeChecker();
const exportsOf = (file) =>
  checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(join(root, file))));

function declarationsOf(symbol) {
  const { declarations } = symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
  return declarations.map((node) =>
    ts.createPrinter({ removeComments: true }).printNode(ts.EmitHint.Unspecified, node, node.getSourceFile()),
  );
}

function fieldsOf(path, nullable) {
  const type = checker.getNonNullableType(nullable);
  if (checker.isArrayType(type)) return fieldsOf(`${path}[]`, checker.getTypeArguments(type)[0]);
  if (!(type.flags & (ts.TypeFlags.Object | ts.TypeFlags.Intersection)) || type.symbol?.name === 'Stats')
    return [`${path}: ${checker.typeToString(nullable)}`];
  const named = type
    .getProperties()
    .flatMap((field) => fieldsOf(`${path}.${field.name}`, checker.getTypeOfSymbol(field)));
  return type.getStringIndexType() ? [...named, ...fieldsOf(`${path}.*`, type.getStringIndexType())] : named;
}

test('the public API is as recorded', async ({ project }) => {
  const lines = Object.entries(ENTRIES).flatMap(([name, file]) => [
    `## ${name}`,
    ...exportsOf(file)
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .flatMap(declarationsOf),
    '',
  ]);
  lines.push('## Command line');
  for (const [, command] of (await project.cliOk('--help')).stdout.matchAll(/^ {2}(?!help)([a-z]+) /gm)) {
    for (const [, flag] of (await project.cliOk(command, '--help')).stdout.matchAll(/^ {2}(-.*?) {2}/gm))
      lines.push(`${command} ${flag}`);
  }
  lines.push('', '## JSON');
  for (const [name, [file, type]] of Object.entries(JSON_TYPES))
    lines.push(
      ...fieldsOf(name, checker.getDeclaredTypeOfSymbol(exportsOf(file).find((symbol) => symbol.name === type))),
    );
  await expect(`${lines.join('\n')}\n`).toMatchFileSnapshot('../../docs/api.txt');
});
