// Reads a program's source. It brings a large parser, so only bundles that are loaded on demand may import it.
import { parse } from '@babel/parser';
import type { Program } from '@babel/types';

export function parseProgram(source: string, file: string): Program {
  return parse(source, {
    sourceType: 'unambiguous',
    allowReturnOutsideFunction: true,
    errorRecovery: true,
    attachComment: false,
    plugins: [
      'decorators',
      ...(/\.[cm]?tsx?$/.test(file) ? ['typescript' as const] : []),
      ...(file.endsWith('x') ? ['jsx' as const] : []),
    ],
  }).program;
}
