// Reads a benchmark's YAML file, and names the line of whatever is wrong in it.
import { readFileSync, statSync } from 'node:fs';
import * as v from 'valibot';
import { type Document, isMap, isNode, isPair, isScalar, LineCounter, parseDocument, visit } from 'yaml';
import { shown, suggestion } from '../../base/checks.js';
import { FramescopeError, messageOf } from '../../base/errors.js';
import { maskIfCommand } from '../../base/secrets.js';
import { decodeText, UNREADABLE } from '../../base/text.js';
import { type Config, configSchema, KEYS } from './schema.js';

const MAX_BYTES = 1_000_000;

export type KeyPath = (string | number)[];

function readText(path: string): string {
  try {
    const stats = statSync(path);
    if (!stats.isFile() || stats.size > MAX_BYTES) throw new Error('it is not a file of under 1 MB');
    // YAML allows a return alone as a line ending, and the parser does not.
    return decodeText(readFileSync(path)).replaceAll(/\r(?!\n)/g, '\n');
  } catch (error) {
    throw new FramescopeError('config-invalid', `Cannot read ${path}: ${messageOf(error)}.`);
  }
}

/** What goes on a command line stays as it was typed: 1.10 is not 1.1, nor is 08 the number 8. */
function keepTypedText(document: Document): void {
  visit(document, {
    Scalar(_, node, ancestors) {
      const isWord = ancestors.some(
        (each) =>
          isPair(each) &&
          isScalar(each.key) &&
          ['parameters', 'command', 'env', 'tag', 'name', 'inputs', 'apply_to'].includes(String(each.key.value)),
      );
      if (isWord && node.value !== null && typeof node.value !== 'string') node.value = node.source;
    },
  });
}

export class ConfigFile {
  readonly config: Config;
  readonly #lines = new LineCounter();
  readonly #document: Document;

  constructor(readonly path: string) {
    this.#document = parseDocument(readText(path), {
      lineCounter: this.#lines,
      merge: true,
      prettyErrors: false,
      logLevel: 'error',
    });
    const error = this.#document.errors.at(0);
    if (error) throw this.#problemAt(error.pos[0], `${error.message}. Quote any value that starts with {.`);
    this.#refuseUnreadableText();
    keepTypedText(this.#document);
    const { success, output, issues } = v.safeParse(configSchema, this.#contents());
    // A misspelt key also shows as a missing one, which says less.
    if (!success) throw this.#explain(issues.find(({ expected }) => expected === 'never') ?? issues[0]);
    this.config = output;
  }

  problem(keys: KeyPath, message: string): FramescopeError {
    for (let length = keys.length; length > 0; length--) {
      const holder = this.#document.getIn(keys.slice(0, length - 1), true);
      const node = isMap(holder)
        ? holder.items.find(({ key }) => isScalar(key) && key.value === keys[length - 1])?.key
        : this.#document.getIn(keys.slice(0, length), true);
      if (isNode(node) && node.range) return this.#problemAt(node.range[0], message);
    }
    return this.#problemAt(0, message);
  }

  /** Only a comment may have unreadable characters. In a path or a command they would name something else. */
  #refuseUnreadableText(): void {
    visit(this.#document, {
      Scalar: (_, { source, range }) => {
        if (source?.includes(UNREADABLE))
          throw this.#problemAt(
            range?.[0] ?? 0,
            `${shown(maskIfCommand(source))} has characters that are not UTF-8. Save the file as UTF-8.`,
          );
      },
    });
  }

  #contents(): unknown {
    try {
      return this.#document.toJS();
    } catch (error) {
      throw this.#problemAt(0, `${messageOf(error)}.`);
    }
  }

  #explain({ path, input, expected, received, message, kind }: v.BaseIssue<unknown>): FramescopeError {
    const keys = (path ?? []).map(({ key }) => key as string | number);
    const where = keys.join('.') || 'the file';
    if (expected === 'never')
      return this.problem(
        keys,
        `there is no key ${shown(keys.at(-1))} here.${suggestion(
          String(keys.at(-1)),
          KEYS.filter((key) => key !== keys.at(-1)),
        )}`,
      );
    if (received === 'undefined') return this.problem(keys, `${where} is missing.`);
    const hint = received === 'Object' ? ' Quote any value that starts with {.' : '';
    return this.problem(
      keys,
      kind === 'schema'
        ? `${where} must be ${expected}, not ${typeof input === 'string' ? shown(maskIfCommand(input)) : received}.${hint}`
        : `${where} is wrong: ${message}.`,
    );
  }

  #problemAt(offset: number, message: string): FramescopeError {
    return new FramescopeError(
      'config-invalid',
      `${this.path}, line ${Math.max(1, this.#lines.linePos(offset).line)}: ${message}`,
    );
  }
}
