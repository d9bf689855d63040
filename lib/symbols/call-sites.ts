// Which functions a source file calls again and again. Samples cannot tell one long call from many short ones.
// This file is a bundle of its own, which a report loads only when it needs it.
import type { Node } from '@babel/types';
import { parseProgram } from '../base/syntax.js';

export interface CallSites {
  /** The names that it calls in a loop, or has something call for each item, event or tick. */
  repeated: Set<string>;
  /** The functions at its top level, which `--wrap` can reach. */
  declared: Set<string>;
  /** The lines on which a function awaits or calls something in a loop of its own. */
  loopLines: Set<number>;
}

const LOOP = /^(For(Of|In)?|While|DoWhile)Statement$/;
const FUNCTION = /Function(Declaration|Expression)$|Method$/;
const REPEATERS = /^(map|flatMap|forEach|reduce|filter|from|on|addListener|addEventListener|setInterval|createServer)$/;
// A function that passes itself to one of these is repeated.
const SCHEDULERS = /^(setTimeout|setImmediate|nextTick|requestAnimationFrame)$/;
// Streams call these for each chunk.
const STREAM_METHODS = /^_?(transform|write|read|pull|output)$/;

const isNode = (value: unknown): value is Node => typeof (value as Partial<Node> | null | undefined)?.type === 'string';

function nameIn(node: Node | null | undefined): string {
  if (node?.type === 'MemberExpression') return nameIn(node.property);
  return node?.type === 'Identifier' ? node.name : '';
}

/** The name that a node gives to a function inside it, or has itself. */
const ownNameOf = (node: Node): string => nameIn('key' in node ? node.key : 'id' in node ? node.id : undefined);

interface Place {
  isRepeated: boolean;
  isInLoop: boolean;
  /** The named functions that it lies in. */
  within: string[];
}

export function callSitesIn(source: string, file: string): CallSites {
  const sites: CallSites = { repeated: new Set(), declared: new Set(), loopLines: new Set() };

  function visit(node: Node, place: Place, isCallback = false): void {
    const init = node.type === 'VariableDeclarator' ? node.init : 'value' in node ? node.value : node;
    const name = isNode(init) && FUNCTION.test(init.type) ? ownNameOf(node) : '';
    if (name && place.within.length === 0 && !('key' in node)) sites.declared.add(name);
    const inner = { ...place, within: name ? [...place.within, name] : place.within };
    if (FUNCTION.test(node.type)) inner.isInLoop = false;
    if (place.isInLoop && node.loc && (node.type === 'CallExpression' || node.type === 'AwaitExpression'))
      for (let { line } = node.loc.start; line <= node.loc.end.line; line++) sites.loopLines.add(line);
    if (name) inner.isRepeated = isCallback || STREAM_METHODS.test(name);
    else if (isCallback) inner.isRepeated = true;
    if (isCallback && node.type === 'Identifier') sites.repeated.add(node.name);
    const callee = node.type === 'CallExpression' ? nameIn(node.callee) : '';
    if (callee && place.isRepeated) sites.repeated.add(callee);
    for (const [key, value] of Object.entries(node)) {
      const isBody = LOOP.test(node.type) && key !== 'init' && key !== 'right';
      for (const child of [value as unknown].flat().filter(isNode)) {
        const repeats = REPEATERS.test(callee) || (SCHEDULERS.test(callee) && place.within.includes(nameIn(child)));
        const isGiven = key === 'arguments' && repeats && (child.type === 'Identifier' || FUNCTION.test(child.type));
        visit(child, isBody ? { ...inner, isRepeated: true, isInLoop: true } : inner, isGiven);
      }
    }
  }

  visit(parseProgram(source, file), { isRepeated: false, isInLoop: false, within: [] });
  return sites;
}
