// Walks along a command's words, or a shell script's, and tells the program from its flags and their values.
import { isKnown, isName, MASK } from './shapes.js';
import { type Exists, maskValue } from './values.js';
import { hasOneDashFlags, isGraphName, isLauncher, isOneDashFlag, isSecretName, isSettingName } from './vocabulary.js';

const SHELL = /(^|\/)(a|ba|da|k|z)?sh$/;
const FLAG = /^(--?|\+)([a-z][\w.-]*(?::[a-z](?![a-z])|:\d{1,2}){0,3})(?:=(.*))?$/is;

// Matches white space, an operator or a word. An unquoted URL stays one word, even where a shell would split it.
const TOKEN =
  /((?:[^\S\n]|\\\n)+)|(\$\(|[;&|<>()`\n]+)|((?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|:\/\/(?:[^\s'"\\]*[^\s'"\\;&|)`])?|(?!\$\()[^\s;&|<>()`'"\\])+)/gsy;
const VARIABLE = /^"?\$([\d@*#?!$]|[A-Z_]+|[a-z]{1,8}|\{\w{1,32}\})"?$/;

const isKnownFlag = (name: string): boolean =>
  isOneDashFlag(name) || isSettingName(name) || isGraphName(name) || isKnown(name);

/** After one dash, a longer word may be a value that is joined to its letter, as in mysql's `-phunter2`. */
function isFlagName(dashes: string, name: string, isOfOneDashProgram: boolean): boolean {
  const isNamelike = /^[a-z]/.test(name) && isName(name);
  if (dashes !== '-') return isNamelike;
  if (/^[pu][^_:-]+$/i.test(name)) return isOneDashFlag(name);
  // Letters may be run together, as in `-fsSL`.
  if (/^[a-z]{1,4}$/i.test(name)) return true;
  return isNamelike && (isOfOneDashProgram || /[_:-]/.test(name) || isKnownFlag(name));
}

/** A stricter test for the word after a secret's name, since a token may begin with a dash too. */
function isSurelyFlag(word: string): boolean {
  if (/^(-[a-zA-Z]|--[a-z]+(-[a-z]+)*)$/.test(word)) return true;
  const name = word.slice(1);
  return word.startsWith('-') && isName(name) && (isSettingName(name) || isGraphName(name) || isSecretName(name));
}

/** Takes one command's words in turn. */
export class CommandMasker {
  #expectsProgram = true;
  #isInShell = false;
  #isLavfi = false;
  #hasOneDashFlags = false;
  /** The flag that the next word may be the value of. */
  #flag = '';

  constructor(readonly exists: Exists) {}

  get expectsScript(): boolean {
    return this.#isInShell && /^[a-z]{0,3}c$/.test(this.#flag);
  }

  next(word: string): string {
    const [flag, expectsProgram, expectsScript] = [this.#flag, this.#expectsProgram, this.expectsScript];
    [this.#flag, this.#expectsProgram] = ['', false];
    if (expectsScript) return maskScript(word, this.exists);
    if (isSecretName(flag) && !isSurelyFlag(word)) return maskValue(word, flag, this.exists);
    const isListOfFlags = word.startsWith('+') && flag.endsWith('flags');
    if (/^(--?|\+)[a-z]/i.test(word) && !isListOfFlags) return this.#maskFlag(word);
    this.#hasOneDashFlags ||= hasOneDashFlags(word);
    this.#isInShell ||= SHELL.test(word);
    // GStreamer puts `!` before the name of each element.
    this.#expectsProgram = word === '!' || (expectsProgram && isLauncher(word.slice(word.lastIndexOf('/') + 1)));
    if (expectsProgram) return this.#maskProgram(word);
    if (flag === 'f') this.#isLavfi = word === 'lavfi';
    return maskValue(word, flag === 'i' && this.#isLavfi ? 'lavfi' : flag, this.exists);
  }

  #maskProgram(word: string): string {
    if (/^([\w./+@-]*\/)?[\w.+-]{1,40}$|^[[\]{}:!]{1,2}$/.test(word) || isName(word)) return word;
    const variable = /^([a-z_]\w*)=(.*)$/is.exec(word);
    if (variable) {
      this.#expectsProgram = true;
      return `${variable[1]}=${maskValue(variable[2], variable[1], this.exists)}`;
    }
    // A process's title is its whole command in one word.
    return /^[\w./+-]+ /.test(word) && !this.exists(word)
      ? maskScript(word, this.exists)
      : maskValue(word, '', this.exists);
  }

  #maskFlag(word: string): string {
    const [, dashes = '', name = '', value] = (FLAG.exec(word) ?? []) as (string | undefined)[];
    // Of letters that are run together, the last takes the value, as in curl's `-sSu`.
    const endsInUser = dashes === '-' && /^[a-z]{1,6}[pu]$/i.test(name) && !this.#hasOneDashFlags && !isKnownFlag(name);
    if (endsInUser) this.#flag = name.slice(-1);
    if (isFlagName(dashes, name, this.#hasOneDashFlags)) {
      if (value !== undefined) return `${dashes}${name}=${maskValue(value, name, this.exists)}`;
      this.#flag ||= name;
      return word;
    }
    if (!/^-[a-z]/i.test(word)) return isKnown(word) ? word : MASK;
    // A value that is joined to its letter.
    const joined = maskValue(word.slice(2), word[1], this.exists);
    return word.slice(0, 2) + (joined === word.slice(2) ? joined : MASK);
  }
}

function unquoted(word: string): string {
  return word.replaceAll(
    /'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)/gs,
    (_, single?: string, double?: string, escaped?: string) =>
      single ?? double?.replaceAll(/\\([$`"\\])/g, '$1') ?? escaped ?? '',
  );
}

/** The masked text, in quotes like those of the word. */
function requoted(masked: string, word: string): string {
  if (!/['"\\]/.test(word) || /^[\w*=.-]*$/.test(masked)) return masked;
  return word.startsWith('"') || masked.includes("'") ? `"${masked.replaceAll(/["\\]/g, '\\$&')}"` : `'${masked}'`;
}

/** Masks each word where it stands. It stops at what it cannot follow: an open quote, or a here-document. */
export function maskScript(script: string, exists: Exists): string {
  let [masked, done, masker] = ['', 0, new CommandMasker(exists)];
  for (const [token, , operator, word] of script.matchAll(TOKEN) as Iterable<[string, ...(string | undefined)[]]>) {
    if (operator?.includes('<<')) break;
    done += token.length;
    if (word === undefined) {
      // Neither a redirection, an array nor a case's pattern begins a command.
      const begins = operator !== undefined && /^(?!;;|&>)\)*[;&|\n`]|^\$\(/.test(operator);
      // An operator in the middle of a password was not meant as one.
      const isInSecret = masked.endsWith(MASK) && /^[^\n]+\S$/.test(token + script.charAt(done));
      if (begins && !isInSecret) masker = new CommandMasker(exists);
      masked += token;
    } else {
      const plain = unquoted(word);
      const shown = masker.next(plain);
      masked += shown === plain || VARIABLE.test(word) ? word : requoted(shown, word);
    }
  }
  return done < script.length ? masked + MASK : masked;
}
