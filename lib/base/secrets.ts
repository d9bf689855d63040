// Masks commands. No list of what is secret can be complete, so only what is known to be harmless stays.
import { existsSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { attempt } from './errors.js';
import { CommandMasker } from './masking/commands.js';
import { extensionOf, MASK, unicodePattern } from './masking/shapes.js';
import { maskRoute, maskUrl } from './masking/urls.js';
import type { Exists } from './masking/values.js';
import { isSecretName } from './masking/vocabulary.js';

// These bound the work, which is done inside the program at each spawn.
const MOST_LETTERS = 8192;
const MOST_WORDS = 512;
const MOST_LOOKS = 64;
const LONGEST_PATH = 1024;

declare const masked: unique symbol;

/** Only this file makes a masked command, and all code that shows or stores a command requires one. */
export type MaskedCommand = string[] & { readonly [masked]: true };

const pieces = unicodePattern(String.raw`[\p{L}\p{N}]+`, 'g');
const longPieces = unicodePattern(String.raw`[\p{L}\p{N}]{12,}`, 'g');
const piecesOf = (text: string): string[] => text.match(pieces()) ?? [];

const couldBePath = (text: string): boolean => text.length <= LONGEST_PATH && !/:\/\/|\p{Cc}/u.test(text);

function existsIn(folder: string): Exists {
  let looks = 0;
  return (path) =>
    couldBePath(path) &&
    looks++ < MOST_LOOKS &&
    // `resolve` would take `SECRET/..` for the folder itself.
    attempt(() => existsSync(path.startsWith('/') ? path : `${resolve(folder)}/${path}`)) === true;
}

function maskWith(command: readonly string[], exists: Exists): MaskedCommand {
  const masker = new CommandMasker(exists);
  let room = MOST_LETTERS;
  const words = command.slice(0, MOST_WORDS).map((word) => {
    // Of a long script, the whole words at its start still say what it is.
    const start = word.length > room && masker.expectsScript ? word.slice(0, word.lastIndexOf(' ', room / 2) + 1) : '';
    const taken = word.length > room ? start + MASK : word;
    room -= taken.length;
    return masker.next(taken);
  });
  return (command.length > MOST_WORDS ? [...words, MASK] : words) as MaskedCommand;
}

/** `folder` is where the command runs. */
export function maskSecrets(command: readonly string[], folder = '.'): MaskedCommand {
  return maskWith(command, existsIn(folder));
}

const looksLikeToken = (piece: string): boolean => piece.length >= 12 && /\d/.test(piece) && /[a-z][A-Z]/.test(piece);

/** Whether the text is absolute or has a known extension, and holds no host, flag or token. */
function isPlainlyPath(text: string): boolean {
  const hasToken = piecesOf(text).some(looksLikeToken);
  if (!couldBePath(text) || hasToken || /[:=?&]| -\S/.test(text)) return false;
  return /^\.{0,2}\//.test(text) || (extensionOf(text) !== '' && !/^[^/]+\.[^/]*\//.test(text));
}

/** Masks alike on every machine: it recognizes paths by their shape, and never looks at the disk. */
export const maskByShape = (command: readonly string[]): MaskedCommand => maskWith(command, isPlainlyPath);

/**
 * For a command that was read from a file, which an earlier version may have masked by weaker rules.
 * Its files may be gone, or on another machine.
 */
export function maskStored(command: readonly string[], folder = '.'): MaskedCommand {
  const exists = existsIn(folder);
  return maskWith(command, (path) => isPlainlyPath(path) || exists(path));
}

/** A shell's command line, as the one word of a command. */
export function maskShellLine(line: string): MaskedCommand {
  return maskSecrets(['sh', '-c', line]).slice(2) as MaskedCommand;
}

/** The one program that a shell was told to run, or else the program itself. */
export function programOf([file, flag, script = '']: MaskedCommand): string {
  if (!file.endsWith('sh') || flag !== '-c') return basename(file);
  const unquoted = script.replaceAll(/ (?:'[^']*'|"[^"]*")/g, '').replace(/^\s*cd [^&;]*(&&|;)/, '');
  const program = /^\s*(?:\w+=[^\s;&|]*\s+|exec\s+)*["']?([\w./+-]+)(?:[^;|&\n]|>&)*$/.exec(unquoted)?.[1];
  return basename(program ?? file);
}

// Most labels are plain names and paths, and then one pattern is enough.
const MAY_NEED_MASKS = /[^\w./-]|[a-zA-Z\d]{12}/;

/** The program has chosen a label's words, so they stay. A URL, a query, a command and a token are masked as in commands. */
export function maskLabel(name: string, given: string): string {
  if (isSecretName(name)) return MASK;
  if (given.length <= MOST_LETTERS && !MAY_NEED_MASKS.test(given)) return given;
  const text = given.length > MOST_LETTERS ? given.slice(0, given.lastIndexOf(' ', MOST_LETTERS) + 1) + MASK : given;
  if (/ --?[a-z]/i.test(text)) return maskByShape(['sh', '-c', text])[2];
  return text
    .replaceAll(/\b([a-z][a-z\d+]{1,15}):\/\/(\S*)/gi, (_, scheme: string, rest: string) => maskUrl(scheme, rest))
    .replaceAll(/(?<!\S)([^\s?]*)(\?\S*=\S*)/g, (_, path: string, query: string) => path + maskRoute(query))
    .replaceAll(
      /(?<![\w-])([\w-]+)("?(?:=|: ?)|(?<=bearer|basic) )(?:(?:bearer|basic) )?("[^"]*"|[^\s&;,]+)/gi,
      maskIfSecret,
    )
    .replaceAll(/(?<!\S)[^\s:@/]+:[^\s@/]+@/g, `${MASK}@`)
    .replaceAll(longPieces(), (piece) => (looksLikeToken(piece) ? MASK : piece));
}

const maskIfSecret = (whole: string, key: string, joint: string): string =>
  isSecretName(key) || joint === ' ' ? key + joint + MASK : whole;

/** For text that an error quotes. It may be a command that was put in the wrong place. */
export const maskIfCommand = (text: string): string =>
  / -\S|:\/\/|\b[A-Z_]+=/.test(text) ? maskShellLine(text)[0] : text;

/** Takes out of a message whatever the masks took out of a command, since programs repeat their arguments when they fail. */
export function withoutSecrets(message: string, command: readonly string[], shown: MaskedCommand): string {
  const hidden = new Set(
    command.flatMap((word, index) => {
      const kept = new Set(piecesOf(shown.at(index) ?? ''));
      // A program may print a URL's password decoded.
      return piecesOf(`${word} ${attempt(() => decodeURIComponent(word)) ?? ''}`).filter((piece) => !kept.has(piece));
    }),
  );
  return message.replaceAll(pieces(), (piece) => (hidden.has(piece) ? MASK : piece));
}
