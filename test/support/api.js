// Lists what programs may rely on, one fact a line, and tells whether a later list still offers an earlier one's.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import ts from 'typescript';

const FULL_TYPES =
  ts.TypeFormatFlags.NoTruncation |
  ts.TypeFormatFlags.InTypeAlias |
  ts.TypeFormatFlags.UseSingleQuotesForStringLiteralType;

/** `entries` gives each entry point's declarations, and `jsonTypes` each JSON document's file and type. */
export function listApi(root, entries, jsonTypes) {
  const files = [...Object.values(entries), ...Object.values(jsonTypes).map(([file]) => file)];
  const options = { strict: true, module: ts.ModuleKind.NodeNext, target: ts.ScriptTarget.ESNext, types: ['node'] };
  const program = ts.createProgram(
    files.map((file) => join(root, file)),
    options,
  );
  const checker = program.getTypeChecker();
  const exportsOf = (file) =>
    checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(join(root, file))));
  const isOurs = (symbol) =>
    symbol.declarations?.some((node) => !node.getSourceFile().fileName.includes('node_modules'));
  const textOf = (type) => checker.typeToString(type, undefined, FULL_TYPES).replaceAll(/import\(.*?\)\./g, '');
  const signaturesOf = (path, signatures) =>
    signatures.map((each) => path + checker.signatureToString(each, undefined, ts.TypeFormatFlags.NoTruncation));

  function memberLines(path, symbol) {
    const type = checker.getTypeOfSymbol(symbol);
    if (symbol.flags & (ts.SymbolFlags.Method | ts.SymbolFlags.Function))
      return signaturesOf(path, type.getCallSignatures());
    return [`${path}${symbol.flags & ts.SymbolFlags.Optional ? '?' : ''}: ${textOf(type)}`];
  }

  function exportLines(path, exported) {
    const symbol = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
    if (symbol.flags & ts.SymbolFlags.Function) return memberLines(path, symbol);
    const type = checker.getDeclaredTypeOfSymbol(symbol);
    if (symbol.flags & ts.SymbolFlags.TypeAlias) return [`${path}: ${textOf(type)}`];
    const constructors = checker
      .getTypeOfSymbol(symbol)
      .getConstructSignatures()
      .filter(({ declaration }) => declaration);
    const members = type.getProperties().filter((member) => isOurs(member) && !member.name.includes('#'));
    return [
      ...signaturesOf(`new ${path}`, constructors),
      ...members.flatMap((member) => memberLines(`${path}.${checker.symbolToString(member)}`, member)),
    ];
  }

  function fieldsOf(path, nullable) {
    const type = checker.getNonNullableType(nullable);
    if (checker.isArrayType(type)) return fieldsOf(`${path}[]`, checker.getTypeArguments(type)[0]);
    if (type.aliasSymbol?.name === 'MaskedCommand') return [`${path}[]: string`];
    // The codes are listed once, as a type of their own.
    if (type.aliasSymbol?.name === 'WarningCode') return [`${path}: string`];
    // Steps hold steps.
    if (type.symbol?.name === 'Stats' || path.endsWith('.steps[].steps[]'))
      return [`${path}: ${checker.typeToString(nullable)}`];
    if (!(type.flags & (ts.TypeFlags.Object | ts.TypeFlags.Intersection))) return [`${path}: ${textOf(nullable)}`];
    const named = type
      .getProperties()
      .flatMap((field) => fieldsOf(`${path}.${field.name}`, checker.getTypeOfSymbol(field)));
    return type.getStringIndexType() ? [...named, ...fieldsOf(`${path}.*`, type.getStringIndexType())] : named;
  }

  const lines = Object.entries(entries).flatMap(([name, file]) => [
    `## ${name}`,
    ...exportsOf(file)
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .flatMap((symbol) => exportLines(symbol.name, symbol)),
    '',
  ]);
  lines.push('## Command line', ...commandLines(root), '', '## JSON');
  for (const [name, [file, type]] of Object.entries(jsonTypes))
    lines.push(
      ...fieldsOf(name, checker.getDeclaredTypeOfSymbol(exportsOf(file).find((symbol) => symbol.name === type))),
    );
  return `${lines.join('\n')}\n`;
}

function commandLines(root) {
  const helpOf = (...command) =>
    execFileSync(process.execPath, [join(root, 'dist/cli.js'), ...command, '--help'], { encoding: 'utf8' });
  return [...helpOf().matchAll(/^ {2}(?!help)([a-z]+) /gm)].flatMap(([, command]) =>
    [...helpOf(command).matchAll(/^ {2}(-.*?) {2}(.*(?:\n {3}.*)*)/gm)].map(([, flag, help]) => {
      const choices = /\(choices:\s*((?:"[^"]*",?\s*)+)/.exec(help)?.[1].match(/"[^"]*"/g);
      return `${command} ${flag}${choices ? `: ${choices.join(' | ').replaceAll('"', "'")}` : ''}`;
    }),
  );
}

/** A line may gain optional parameters at the end, and a choice of names may gain more names. Nothing else may change. */
function offers(current, released) {
  const [, name, choices] = /^([^(]*?): ('.*)$/.exec(released) ?? [];
  if (name !== undefined && current.startsWith(`${name}: `)) {
    const [now, before] = [current.slice(name.length + 2), choices].map((union) => union.split(' | '));
    return (
      before.every((each) => now.includes(each)) && now.every((each) => each.startsWith("'") || before.includes(each))
    );
  }
  const at = released.lastIndexOf('): ');
  if (current === released || at < 0) return current === released;
  const added = current.slice(at, current.length - (released.length - at));
  const isAllOptional = /^(, )?\w+\?: /.test(added);
  return isAllOptional && current === released.slice(0, at) + added + released.slice(at);
}

/** Scopes and spans have gained a type parameter for their labels. Programs that leave it out get its default. */
const withoutLastTypeParameter = (line) => line.replaceAll(/, (const Label extends string = never|Label|never)>/g, '>');

/** The released lines that nothing in the same section of the current list offers. */
export function withdrawn(released, current) {
  const sectionsOf = (text) =>
    new Map(
      text
        .split(/^(?=## )/m)
        .map((section) => section.trim().split('\n'))
        .map(([title, ...lines]) => [title, lines]),
    );
  const now = sectionsOf(current);
  return [...sectionsOf(released)].flatMap(([title, lines]) =>
    lines.filter(
      (line) => !now.get(title)?.some((each) => offers(each, line) || offers(withoutLastTypeParameter(each), line)),
    ),
  );
}
