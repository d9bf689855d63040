// What harmless text looks like.
import { isFormat, isKnownWord } from './vocabulary.js';

export const MASK = '***';

/**
 * Compiles a pattern at its first use. V8 is slow to parse Unicode classes, which every thread would pay for at load.
 */
export function unicodePattern(source: string, flags = ''): () => RegExp {
  let pattern: RegExp | undefined;
  return () => (pattern ??= new RegExp(source, `u${flags}`));
}

const LONGEST_NAME = 48;
const LONGEST_SETTING = 256;
// More digits than a geometry has may be a licence or an account.
const MOST_DIGITS = 15;

const letter = unicodePattern(String.raw`^\p{L}$`);
const NAME_PART = /^([a-z]{1,24}([A-Z][a-z]{2,16}){0,4}(\d{1,4}[a-z]{0,10})?|\d{1,4})$/;
const NUMBER = /^(?=.)(\d{1,9}0{0,3})?(x\d{0,5}){0,2}([kmgt]i?b?|[mun]?s|[pmh]|px|fps|db|k?hz)?$/i;
const CHOICE = /^((?=.{1,20}$)[a-z]+(\d+[a-z]*)?|([A-Z][a-z]{2,12}){1,3}|(0x)?[\da-fA-F]{6}([\da-fA-F]{2})?)$/;
// What joins the parts of a geometry, a time, a stream specifier or an expression.
const PUNCTUATION = /[-+*/:,.%^!<>()[\]_#|]|@(?=[01]?\.\d+$)|\?$/;

/** Whether the text looks like the name of a flag or a key, which a random token does not. */
export function isName(text: string): boolean {
  const plain = /[a-z]/.test(text) ? text : text.toLowerCase();
  return (
    text.length <= LONGEST_NAME && /^[a-z]/.test(plain) && plain.split(/[-_.:]/).every((part) => NAME_PART.test(part))
  );
}

function isMadeOf(text: string, isPart: (part: string) => boolean): boolean {
  if (text.length > LONGEST_SETTING) return false;
  return text.split(PUNCTUATION).every((part) => part === '' || (/\d/.test(part) && NUMBER.test(part)) || isPart(part));
}

/** One letter, or numbers and known words, such as `640x360`, `(ow-iw)/2` or `pipe:1`. */
export const isKnown = (text: string): boolean =>
  (text.length <= 2 && letter().test(text)) ||
  (isMadeOf(text, isKnownWord) && text.replaceAll(/\D/g, '').length <= MOST_DIGITS);

/** Whether the text could be a setting's value. Its words need not be known, but they must look like words. */
export const isChoice = (text: string): boolean => isMadeOf(text, (part) => CHOICE.test(part) || isKnownWord(part));

/** A path's extension with its dot. Empty unless it is a known format. */
export function extensionOf(path: string): string {
  const extension = /\.\w{1,4}$/.exec(path)?.[0] ?? '';
  return isFormat(extension.slice(1)) ? extension : '';
}
