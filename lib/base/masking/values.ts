// Masks one value: an argument, or what a flag or a key is set to.
import { extensionOf, isChoice, isKnown, isName, MASK, unicodePattern } from './shapes.js';
import { maskUrl } from './urls.js';
import { isGraphName, isSecretName, isSettingName } from './vocabulary.js';

/** Whether a file or a folder has this path. */
export type Exists = (path: string) => boolean;

const URL = /^([a-z][a-z\d+]{1,15}):\/\/(.*)$/is;
// One item of a list, and the separators after it. Quotes, escapes and brackets keep it together, and so does a URL,
// whose password may hold anything.
const ITEM =
  /((?:'[^']*'?|\\*:\/\/(?:.*@)?[^|[;]*|\\+.?|\((?:[^()'=]|\([^()'=]*\)){0,200}\)|[^,;:|[\]'\\])*)([,;:|[\]][,;:|[\]\s]*|$)/gsy;

const fileName = unicodePattern(String.raw`^[\p{L}\p{N}_.%*+-]+$`);

/** A file that exists, or that could be written: it has a known extension, and its folder exists. */
function isLocalPath(text: string, exists: Exists): boolean {
  // ImageMagick and ffmpeg put a format before a path, and curl an @. The frames to read come after it.
  const [, format = '', path = ''] = /^(?:(\w+):|@)?(.*?)(?:\[[\d,x+-]{1,20}\])?$/s.exec(text) ?? [];
  if (format !== 'file' && !isKnown(format)) return exists(text);
  const nameAt = path.lastIndexOf('/') + 1;
  const isNew = extensionOf(path) !== '' && fileName().test(path.slice(nameAt));
  return (isNew && (nameAt === 0 || exists(path.slice(0, nameAt)))) || exists(path);
}

function maskSingle(text: string, name: string, exists: Exists): string {
  // A single digit is no secret, as in ffmpeg's `-pass 2`. Nor is the path of a file that holds a secret.
  if (isSecretName(name)) return /^\d?$/.test(text) || (/[./]/.test(text) && exists(text)) ? text : MASK;
  const [, scheme = '', rest = ''] = URL.exec(text) ?? [];
  if (scheme === 'file' && isLocalPath(rest, exists)) return text;
  if (scheme !== '') return maskUrl(scheme, rest);
  const isHarmless = isKnown(text) || (isSettingName(name) && isChoice(text)) || isLocalPath(text, exists);
  if (isHarmless) return text;
  const folder = /^\/.+\//s.exec(text)?.[0] ?? '';
  return (folder && exists(folder) ? folder : '') + MASK + extensionOf(text);
}

/** The one or two names before an item's value, as in `scale=w=320`. Base64 ends with `=`, so a name needs a value. */
function keysOf(item: string): string[] {
  const [, first = '', second = ''] = /^([\w.-]+)=(?=[^=])(?:([\w.-]+)=(?=[^=]))?/.exec(item) ?? [];
  return isName(first) ? [first, ...(isName(second) ? [second] : [])] : [];
}

/** A list such as `scale=640:-2,unsharp`, `keyint=60:bframes=3` or `NAME=value`. */
function maskList(text: string, listName: string, exists: Exists): string {
  const isGraph = isGraphName(listName);
  let [masked, before, owner, isHiding] = ['', '', listName, false];
  for (const [, item, after] of text.matchAll(ITEM)) {
    const keys = keysOf(item);
    const value = item.slice([...keys, ''].join('=').length).replaceAll(/['\\]/g, '');
    const isArgument = /^[:|]$/.test(before);
    if (isGraph && !isArgument) owner = keys.at(0) ?? '';
    const isFilterOrLabel = isGraph && !isArgument && isName(item);
    const name = keys.find(isSecretName) ?? (isSettingName(owner) ? owner : (keys.at(-1) ?? ''));
    // A secret may hold separators, so the items after one are hidden too, up to one that is surely not part of it.
    const isOwnKey = keys.length > 0 && (isGraph || before.endsWith('[') || isSettingName(keys[0]));
    if (!isHiding || isFilterOrLabel || isOwnKey || item === '') {
      const shown = isFilterOrLabel ? value : maskSingle(value, name, exists);
      masked += before + (shown === value ? item : [...keys, shown].join('='));
      isHiding = shown.includes(MASK);
    }
    before = after;
  }
  return masked;
}

/** `name` is that of the flag or the key that the text is the value of, without dashes. It may be empty. */
export function maskValue(text: string, name: string, exists: Exists): string {
  const isList = (isGraphName(name) || text.includes('=')) && !isSecretName(name) && !URL.test(text);
  const isPath = (): boolean => /^\.{0,2}\//.test(text) && exists(text);
  return isList && !isPath() ? maskList(text, name, exists) : maskSingle(text, name, exists);
}
