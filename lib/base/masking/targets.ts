// Masks the target of an HTTP request. It must still say which image was asked for, so words, numbers and the names of
// files stay. Whatever does not look like a name may be a token, and is masked.
import { extensionOf, isName, MASK, unicodePattern } from './shapes.js';
import { maskUrl } from './urls.js';
import { isRouteWord, isSecretName, isSettingName } from './vocabulary.js';

const MOST_LETTERS = 2048;
// A proxy's target holds a URL, which may hold another.
const MOST_DEPTH = 3;
const KEPT_OF_HASH = 4;

const word = unicodePattern(
  String.raw`^(\p{Lu}?[\p{Ll}\p{Lo}\p{M}]{1,20}(\p{Lu}\p{Ll}{2,12}){0,3}|\p{Lu}{1,8})(\d{1,5}|\d{8})?$`,
);
const FIGURE = /^(\d{1,10}[a-z]{0,3}|\d{0,5}x\d{1,5})$/;
const UNSPEAKABLE = /[b-df-hj-np-tv-xz]{6}/i;
const JOINTS = /[-_.,:=+&@()~ ]+/;
const HASH = /^([\da-f]{32,}|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12})$/i;
const EMAIL_OR_LOGIN = /@(?!\d(\.\d)?x\b)/;
// A number or a key that is written in groups, and hexadecimal digits that happen to be letters.
const GROUPED = /^(?!.*\b\d{4}-\d\d-\d\d(?![-\d])).*\d+[- .]\d+[- .]\d+|\b([a-z\d]{4,6}[- ]){3}[a-z\d]{4}|[a-f]{16}/i;
const HOST = /^([a-z\d.-]+|\[[\da-f:.]+\])(:\d{1,5})?$/i;

// What follows one of these is a secret, however plain it looks. A live stream's name is its key.
const SECRET_WORDS =
  'tokens?|keys?|apikey|secrets?|pass(word|wd)?|pwd?|auth|sessions?|sig|signature|otp|pin|reset|verify|confirm|invites?|share|live|publish|ingest|whip';
const BEFORE_SECRET = new RegExp(`(^|[-_])(${SECRET_WORDS})$`, 'i');
// These parameters name an image, or say what to make of it.
const SOURCE = /^(url|ur[il]|src|source|image|img|file|filename|path)$/i;
const TRANSFORM = /^([whqfxyz]|fm|dpr|ar|tr|t|id|page|frame|time|start|output|auto|zoom)$/i;

// Two patterns pass the commonest targets at once, since a server runs this with cold caches, where each one costs.
const USUAL =
  /^(?:\/(?:(?:[a-z]{1,20}\d{0,5}|\d{1,10}(?:x\d{1,5})?)(?:[-_.,](?:[a-z]{1,20}\d{0,5}|\d{1,10}(?:x\d{1,5})?)){0,3})?)+(?:\?(?:[whq]|width|height)=\d{1,5}(?:&(?:[whq]|width|height)=\d{1,5})*)?$/;
const DOUBTFUL = new RegExp(String.raw`(${SECRET_WORDS})[-_.,/]|${UNSPEAKABLE.source}|\d[-.]\d|-\w+-\w+-|[a-f]{16}`);

function decoded(text: string): string {
  try {
    return text.includes('%') ? decodeURIComponent(text) : text;
  } catch {
    return text;
  }
}

const isPlain = (piece: string): boolean =>
  piece === '' || FIGURE.test(piece) || (word().test(piece) && !UNSPEAKABLE.test(piece));

/** One segment of a path, or one value of a query. */
function maskName(name: string): string {
  const extension = extensionOf(name);
  const stem = name.slice(0, name.length - extension.length);
  // The first few digits of a long hash give nothing away, and are enough to find the file.
  if (HASH.test(stem)) return (extension && stem.slice(0, KEPT_OF_HASH)) + MASK + extension;
  if (EMAIL_OR_LOGIN.test(stem)) return MASK;
  const pieces = stem.split(JOINTS);
  // A file's name is made by people, who may well write `key-frames.jpg` or a date.
  const isDoubtful = extension === '' || /[=:]/.test(stem);
  const holdsSecret =
    isDoubtful && (GROUPED.test(stem) || pieces.slice(0, -1).some((piece) => BEFORE_SECRET.test(piece)));
  return pieces.every(isPlain) && !holdsSecret
    ? name
    : ((extension && /^[a-z]{3,12}[-_]/.exec(stem)?.[0]) ?? '') + MASK + extension;
}

function maskPath(path: string, depth: number): string {
  const segments = path.split('/');
  const maskSegment = (given: string, at: number): string => {
    const segment = decoded(given);
    if (BEFORE_SECRET.test(segments[at - 1] ?? '') && !isRouteWord(segment) && segment !== '')
      return MASK + extensionOf(segment);
    if (/[/?#]/.test(segment)) return maskEachPart(segment, depth + 1);
    if (segments[at - 1] !== '' || !/^https?:$/i.test(segments[at - 2] ?? '')) return maskName(segment);
    const host = segment.slice(segment.lastIndexOf('@') + 1);
    return HOST.test(host) ? segment.replace(/^.*@/s, `${MASK}@`) : MASK;
  };
  return segments.map(maskSegment).join('/');
}

function maskParameter(parameter: string, depth: number): string {
  // Base64 ends with `=`, so only what has a value is a name.
  const [, name = '', value = ''] = /^([^=]+)=([^=].*)$/s.exec(parameter) ?? [];
  if (!isName(name.toLowerCase())) return parameter && MASK;
  if (SOURCE.test(name)) return `${name}=${maskEachPart(decoded(value), depth + 1)}`;
  const isShown = (TRANSFORM.test(name) || isSettingName(name)) && !isSecretName(name);
  return `${name}=${isShown ? maskName(decoded(value)) : MASK}`;
}

/** `/_next/image?url=/cats/tom.jpg&w=640&sig=***`. It is decoded, so that people can read it. */
export function maskTarget(target: string): string {
  return target.length <= MOST_LETTERS && USUAL.test(target) && !DOUBTFUL.test(target) ? target : maskEachPart(target);
}

/** `maskTarget` without its shortcut for common targets. */
export function maskEachPart(target: string, depth = 0): string {
  if (depth > MOST_DEPTH) return MASK;
  // The path of a stream or a camera is its key.
  const [, scheme, rest] = /^(?!https?:)([a-z][a-z\d+]{1,15}):\/\/(.*)$/is.exec(target) ?? [];
  if (scheme) return maskUrl(scheme, rest);
  const taken = target.length > MOST_LETTERS ? target.slice(0, MOST_LETTERS) + MASK : target;
  // People do not escape the slashes of a password, so it lasts until the last @ that a host follows.
  const withoutLogin = taken.includes('@') ? taken.replace(/(:\/\/[^/?#]*:)(?!\d+\/)[^?#]*@/s, '://***@') : taken;
  const [, path = '', query = '', fragment = ''] = /^([^?#]*)(\?[^#]*)?(.*)$/s.exec(withoutLogin) ?? [];
  const parameters = query
    .slice(1)
    .split('&')
    .map((parameter) => maskParameter(parameter, depth));
  return maskPath(path, depth) + (query && `?${parameters.join('&')}`) + (fragment && `#${MASK}`);
}
