// Edits a module's source so that it hands a function to us, and goes on with what it gets back. Nothing else can reach
// an ES module's exports, or a function that is not exported. Every line keeps its number.
import type { ExportNamedDeclaration, FunctionDeclaration, Program, Statement } from '@babel/types';
import { parseProgram } from '../../../base/syntax.js';
import { type Edit, edited } from './edits.js';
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

/**
 * In a cycle of imports, a module's functions can be taken before any of its code has run. So what is exported must be
 * a declared function that stays. This one passes its calls on to the function that `getter` returns.
 */
function relay(name: string, length: number, index: number, getter: string): string {
  const parameters = Array.from({ length }, (_, place) => `framescope$arg${place}`).join();
  const behind = `${HOOK}.relay(${index},${name},${getter})`;
  return `function ${name}(${parameters}){return new.target?${HOOK}.construct(${behind},arguments,new.target):${HOOK}.apply(${behind},this,arguments)}`;
}

/** What its `length` will be. */
function lengthOf({ params }: FunctionDeclaration): number {
  const own = params.filter((each) => !('name' in each && each.name === 'this'));
  const firstOptional = own.findIndex(({ type }) => type === 'AssignmentPattern' || type === 'RestElement');
  return firstOptional < 0 ? own.length : firstOptional;
}

class Rewriting {
  readonly hasModuleSyntax: boolean;
  readonly #edits = new Map<string, Edit>();
  readonly #relayed = new Set<FunctionDeclaration>();
  readonly #top: ReturnType<typeof topLevelOf>;
  #ending = '';

  constructor(
    readonly source: string,
    file: string,
  ) {
    const program = parseProgram(source, file);
    this.#top = topLevelOf(program, source);
    this.hasModuleSyntax = program.sourceType === 'module';
  }

  #edit(start: number, end: number, text: string): void {
    this.#edits.set(`${start} ${text}`, [start, end, text]);
  }

  #textOf({ start, end }: Place): string {
    return this.source.slice(start ?? 0, end ?? 0);
  }

  add({ index, path }: Wanted): void {
    this.#ending += `;${HOOK}.handOver(${index});`;
    if (!this.#follow(path[0], index, 1, path.length > 1) && !this.#followStars(path, index))
      this.#follow('default', index, 0, true);
  }

  /** `isDeep`: the function is a property of what the name holds, so the name itself stays as it is. */
  #follow(name: string, index: number, depth: number, isDeep: boolean): boolean {
    const handOver = (value: string): string => `${HOOK}.handOver(${index},${value},${depth})`;
    for (const statement of this.#top.body) {
      if (statement.type === 'ExportDefaultDeclaration' && name === 'default') {
        const [own] = namesOf(statement);
        if (own) return this.#rebind(own, index, handOver, isDeep);
        if (statement.declaration.type === 'FunctionDeclaration' && !isDeep) {
          this.#putBehindRelay(statement.declaration, index);
          return true;
        }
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
      if (!statement.source && this.#rebind(local, index, handOver, isDeep)) return true;
      const imported = `framescope$in${index}`;
      const clause = local === '*' ? `* as ${imported}` : `{${local} as ${imported}}`;
      if (statement.source) this.#ending += `import ${clause} from ${this.#textOf(statement.source)};`;
      const isReplaced = !isDeep && local !== '*';
      if (isReplaced) this.#removeSpecifier(specifier);
      const value = statement.source ? imported : local;
      if (isReplaced) this.#export(value, index, name);
      else this.#ending += `${handOver(value)};`;
      return true;
    }
    return this.#rebind(name, index, handOver, isDeep);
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
    if (rest.length === 0) this.#export(values.join('??'), index, name);
    else this.#ending += `${HOOK}.handOver(${index},${values.join('??')},1);`;
    return true;
  }

  /** Exports a relay for a value that the module only re-exports. */
  #export(value: string, index: number, name: string): void {
    const [out, getter] = [`framescope$out${index}`, `framescope$get${index}`];
    this.#ending += `${relay(out, 0, index, getter)}function ${getter}(){return ${value}}export{${out} as ${name}};`;
    this.#ending += `${out}=${HOOK}.passOn(${index},${out},${getter});`;
  }

  /** The function becomes a nameless expression, so that inside it too its name means the relay. */
  #putBehindRelay(declared: FunctionDeclaration, index: number): void {
    if (this.#relayed.has(declared)) return;
    this.#relayed.add(declared);
    const { id } = declared;
    const [start, end] = [declared.start ?? 0, declared.end ?? 0];
    const [name, key, getter] = [id?.name ?? 'framescope$default', id?.name ?? 'default', `framescope$get${index}`];
    const text = JSON.stringify(this.#textOf(declared));
    this.#edit(this.#top.from, this.#top.from, `${HOOK}.declare(${index},${name},${getter},framescope$text${index});`);
    // These edits replace a character of the function, so that other edits at its edges stay outside the relay.
    const opening = `${relay(name, lengthOf(declared), index, getter)}function ${getter}(){return{${key}:`;
    this.#edit(start, start + 1, opening + this.source[start]);
    if (id) this.#edit(id.start ?? 0, id.end ?? 0, ' '.repeat(this.#textOf(id).length));
    this.#edit(end - 1, end, `}}.${key}}`);
    this.#ending += `function framescope$text${index}(){return ${text}}`;
  }

  #isExported(name: string): boolean {
    return this.#top.body.some(
      (statement) =>
        (statement !== unexported(statement) && namesOf(statement).includes(name)) ||
        (statement.type === 'ExportNamedDeclaration' &&
          !statement.source &&
          statement.specifiers.some((each) => 'local' in each && this.#textOf(each.local) === name)),
    );
  }

  #removeSpecifier({ start, end }: Place): void {
    const comma = /^\s*,/.exec(this.source.slice(end ?? 0))?.[0] ?? '';
    const text = this.#textOf({ start, end }) + comma;
    this.#edit(start ?? 0, (start ?? 0) + text.length, text.replaceAll(/[^\n]/g, ' '));
  }

  /** Assigns to a variable as soon as it has a value, and again at the end, since the module may have changed it. */
  #rebind(name: string, index: number, handOver: (value: string) => string, isDeep: boolean): boolean {
    const statement = this.#top.body.find((each) => namesOf(each).includes(name));
    if (!statement) return false;
    const declared = unexported(statement) as Statement;
    const assignment = `;${isDeep ? '' : `${name}=`}${handOver(name)};`;
    const [start, end] = [declared.start ?? 0, statement.end ?? 0];
    // A function is hoisted, so it is wrapped at the top. Code put ahead of "use strict" must repeat that directive.
    const directives = this.#top.directives.map((directive) => `${this.#textOf(directive.value)};`).join('');
    if (declared.type !== 'FunctionDeclaration') this.#edit(end, end, assignment);
    else if (!isDeep && this.#isExported(name)) this.#putBehindRelay(declared, index);
    else this.#edit(this.#top.from, this.#top.from, directives + assignment);
    if (!isDeep && declared.type === 'VariableDeclaration' && declared.kind === 'const')
      this.#edit(start, start + 5, 'let  ');
    this.#ending += assignment;
    return true;
  }

  toString(): string {
    return edited(this.source, [...this.#edits.values(), [this.#top.to, this.#top.to, `\n${this.#ending}\n`]]);
  }
}

/** Source that cannot be parsed is left for Node to complain of. */
export function rewrite(source: string, file: string, wanted: (hasModuleSyntax: boolean) => Wanted[]): string {
  if (wanted(true).length === 0 || source.includes(WRAP_HOOK)) return source;
  try {
    const rewriting = new Rewriting(source, file);
    const all = wanted(rewriting.hasModuleSyntax);
    for (const each of all) rewriting.add(each);
    return all.length > 0 ? rewriting.toString() : source;
  } catch {
    return source;
  }
}
