// Edits a module's source so that it hands a function to us, and goes on with what it gets back. Nothing else can reach
// an ES module's exports, or a function that is not exported. Every line keeps its number.
import { parse } from '@babel/parser';
import type { ExportNamedDeclaration, Program, Statement } from '@babel/types';
import { WRAP_HOOK } from './hook-name.js';

/** `index` is the target's place among all of them. */
export interface Wanted {
  index: number;
  path: string[];
}

interface Place {
  start?: number | null;
  end?: number | null;
}

const HOOK = `globalThis['${WRAP_HOOK}']`;

/** tsx puts a CommonJS module inside a function that it calls at once. */
function topLevelOf(
  program: Program,
  source: string,
): Pick<Program, 'body' | 'directives'> & Record<'from' | 'to', number> {
  const last = program.body.at(-1);
  const callee =
    last?.type === 'ExpressionStatement' && last.expression.type === 'CallExpression' && last.expression.callee;
  if (
    source.startsWith('__filename=') &&
    callee &&
    callee.type === 'ArrowFunctionExpression' &&
    callee.body.type === 'BlockStatement'
  )
    return { ...callee.body, from: (callee.body.start ?? 0) + 1, to: (callee.body.end ?? 0) - 1 };
  return { ...program, from: program.interpreter ? source.indexOf('\n') + 1 : 0, to: source.length };
}

const unexported = (statement: Statement): { type: string } =>
  ('declaration' in statement && statement.declaration) || statement;

function namesOf(statement: Statement): string[] {
  const declared = unexported(statement) as Statement;
  if ('declare' in declared && declared.declare) return [];
  if (declared.type === 'VariableDeclaration')
    return declared.declarations.flatMap(({ id }) => ('name' in id ? id.name : []));
  const isNamed = declared.type === 'FunctionDeclaration' || declared.type === 'ClassDeclaration';
  return isNamed && declared.id ? [declared.id.name] : [];
}

type Specifier = ExportNamedDeclaration['specifiers'][number];

const exportedName = ({ exported }: Specifier): string => ('name' in exported ? exported.name : exported.value);

class Rewriting {
  readonly #edits = new Map<string, [start: number, end: number, text: string]>();
  readonly #top: ReturnType<typeof topLevelOf>;
  #ending = '';

  constructor(
    readonly source: string,
    file: string,
  ) {
    const { program } = parse(source, {
      sourceType: 'unambiguous',
      allowReturnOutsideFunction: true,
      errorRecovery: true,
      attachComment: false,
      plugins: [
        'decorators',
        ...(/\.[cm]?tsx?$/.test(file) ? ['typescript' as const] : []),
        ...(file.endsWith('x') ? ['jsx' as const] : []),
      ],
    });
    this.#top = topLevelOf(program, source);
  }

  #edit(start: number, end: number, text: string): void {
    this.#edits.set(`${start} ${text}`, [start, end, text]);
  }

  #textOf({ start, end }: Place): string {
    return this.source.slice(start ?? 0, end ?? 0);
  }

  add({ index, path }: Wanted): void {
    this.#ending += `;${HOOK}(${index});`;
    if (!this.#follow(path[0], index, 1, path.length > 1) && !this.#followStars(path, index))
      this.#follow('default', index, 0, true);
  }

  /** `isDeep`: the function is a property of what the name holds, so the name itself stays as it is. */
  #follow(name: string, index: number, depth: number, isDeep: boolean): boolean {
    const handOver = (value: string): string => `${HOOK}(${index},${value},${depth})`;
    for (const statement of this.#top.body) {
      if (statement.type === 'ExportDefaultDeclaration' && name === 'default') {
        const [own] = namesOf(statement);
        if (own) return this.#rebind(own, handOver, isDeep);
        const { start, end } = statement.declaration;
        const [before, after] = handOver('(\0)').split('\0');
        this.#edit(start ?? 0, start ?? 0, before);
        this.#edit(end ?? 0, end ?? 0, after + (end === statement.end ? ';' : ''));
        return true;
      }
      if (statement.type !== 'ExportNamedDeclaration') continue;
      const specifier = statement.specifiers.find((each) => exportedName(each) === name);
      if (!specifier) continue;
      const local = 'local' in specifier ? this.#textOf(specifier.local) : '*';
      if (!statement.source && this.#rebind(local, handOver, isDeep)) return true;
      const imported = `framescope$in${index}`;
      const clause = local === '*' ? `* as ${imported}` : `{${local} as ${imported}}`;
      if (statement.source) this.#ending += `import ${clause} from ${this.#textOf(statement.source)};`;
      const isReplaced = !isDeep && local !== '*';
      if (isReplaced) this.#removeSpecifier(specifier);
      this.#export(handOver(statement.source ? imported : local), index, isReplaced ? name : undefined);
      return true;
    }
    return this.#rebind(name, handOver, isDeep);
  }

  #followStars([name, ...rest]: string[], index: number): boolean {
    const sources = this.#top.body.flatMap((statement) =>
      statement.type === 'ExportAllDeclaration' && statement.exportKind !== 'type'
        ? this.#textOf(statement.source)
        : [],
    );
    if (sources.length === 0) return false;
    const values = sources.map((source, place) => {
      this.#ending += `import * as framescope$in${index}_${place} from ${source};`;
      return `framescope$in${index}_${place}.${name}`;
    });
    this.#export(`${HOOK}(${index},${values.join('??')},1)`, index, rest.length > 0 ? undefined : name);
    return true;
  }

  #export(value: string, index: number, name: string | undefined): void {
    this.#ending += `const framescope$out${index}=${value};`;
    if (name !== undefined) this.#ending += `export{framescope$out${index} as ${name}};`;
  }

  #removeSpecifier({ start, end }: Place): void {
    const comma = /^\s*,/.exec(this.source.slice(end ?? 0))?.[0] ?? '';
    const text = this.#textOf({ start, end }) + comma;
    this.#edit(start ?? 0, (start ?? 0) + text.length, text.replaceAll(/[^\n]/g, ' '));
  }

  /** Assigns to a variable as soon as it has a value, and again at the end, since the module may have changed it. */
  #rebind(name: string, handOver: (value: string) => string, isDeep: boolean): boolean {
    const statement = this.#top.body.find((each) => namesOf(each).includes(name));
    if (!statement) return false;
    const declared = unexported(statement) as Statement;
    const assignment = `;${isDeep ? '' : `${name}=`}${handOver(name)};`;
    const [start, end] = [declared.start ?? 0, statement.end ?? 0];
    // A function is there before the first statement. What we put ahead of "use strict" must repeat that.
    const directives = this.#top.directives.map((directive) => `${this.#textOf(directive.value)};`).join('');
    if (declared.type === 'FunctionDeclaration') this.#edit(this.#top.from, this.#top.from, directives + assignment);
    else this.#edit(end, end, assignment);
    if (!isDeep && declared.type === 'VariableDeclaration' && declared.kind === 'const')
      this.#edit(start, start + 5, 'let  ');
    this.#ending += assignment;
    return true;
  }

  toString(): string {
    const edits = [...this.#edits.values(), [this.#top.to, this.#top.to, `\n${this.#ending}\n`] as const];
    let [text, done] = ['', 0];
    for (const [start, end, inserted] of edits.sort((a, b) => a[0] - b[0] || a[1] - b[1])) {
      text += this.source.slice(done, start) + inserted;
      done = end;
    }
    return text + this.source.slice(done);
  }
}

/** Source that cannot be parsed is left for Node to complain of. */
export function rewrite(source: string, file: string, wanted: Wanted[]): string {
  if (wanted.length === 0 || source.includes(WRAP_HOOK)) return source;
  try {
    const rewriting = new Rewriting(source, file);
    for (const each of wanted) rewriting.add(each);
    return rewriting.toString();
  } catch {
    return source;
  }
}
