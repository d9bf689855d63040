// Takes passwords and keys out of a command before it is recorded. In doubt, it hides too much.

const MASK = '***';

// The name of a flag, a variable, a header or a parameter whose value is secret. The exceptions are ffmpeg's.
const SECRET_NAME = new RegExp(
  '(?<!low|high|band|all|by)pass(?!es|thr|log)|(?<!color|chroma|luma|hsv)key(?!int|[-_]?frame)|(?<![a-z])(pw|sig)(?![a-z])|' +
    'pwd|secret|token|auth(?!or$)|bearer|signature|credential|cookie|header|playpath|streamid|rtmp_conn|srtp_.*params|^(-u|--user)$',
  'i',
);
// One word of a shell. One digit is no secret, but ffmpeg's `-pass 2`.
const VALUE = String.raw`(?!["']?\d["']?(?:\s|$))(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s"'\\])+`;
// What follows such a name: first what stays, and then the secret.
const AFTER_NAME = [String.raw`(=)${VALUE}`, String.raw`(\\?["']?:(?!//) *\\?["']?)[^\r\n"']+`].map(
  (each) => new RegExp(each, 'sy'),
);
const AFTER_FLAG = new RegExp(String.raw`(["']?(?:\s|\\\n)+)(?!["']?-)${VALUE}`, 'sy');

const WHOLE_URL = /^([a-z][\w+.-]*):\/\/(.*)$/is;
const URL_IN_TEXT = /(?<=")([a-z][\w+.-]*):\/\/([^"]*)|(?<=')([a-z][\w+.-]*):\/\/([^']*)|\b([a-z][\w+]*):\/\/(\S*)/gi;

/** Long, with both letters and digits. Beside a dot, as in a file's name, it must be longer. */
const looksLikeKey = (segment: string): boolean =>
  /^[\w%=~+-]{16,}$|[\w-]{24}/.test(segment) && /\d/.test(segment) && /[a-z]/i.test(segment);

function maskUrl(scheme: string, rest: string): string {
  if (scheme.toLowerCase() === 'file') return `${scheme}://${rest}`;
  // People do not escape the slashes, question marks and at signs of a password, so it lasts until the last @.
  const hostAt = /^[^/?]*[:@]/.test(rest) ? rest.lastIndexOf('@') + 1 : 0;
  const [, path = '', query = ''] = /^([^?#]*)(.*)$/s.exec(rest.slice(hostAt)) ?? [];
  // That @ may as well lie in a query, and then what follows it is the rest of a value.
  if (hostAt > 0 && /\?.*=/s.test(rest.slice(0, hostAt))) return `${scheme}://${MASK}`;
  // After its host and its application, an RTMP address is the stream's key.
  const isKey = (segment: string, index: number): boolean =>
    index > 0 && (looksLikeKey(segment) || (index > 1 && /^rtmp/i.test(scheme)));
  const segments = path.split('/').map((segment, index) => (isKey(segment, index) ? MASK : segment));
  const values = query.replaceAll(/([?#&])([\w.-]*=)?[^&]*/g, `$1$2${MASK}`);
  return `${scheme}://${hostAt > 0 ? `${MASK}@` : ''}${segments.join('/')}${values}`;
}

function maskNamedValues(text: string): string {
  let [masked, done] = ['', 0];
  for (const { 0: name, index } of text.matchAll(/[\w-]+/g)) {
    if (index < done || !SECRET_NAME.test(name)) continue;
    for (const tail of name.startsWith('-') ? [...AFTER_NAME, AFTER_FLAG] : AFTER_NAME) {
      tail.lastIndex = index + name.length;
      const found = tail.exec(text);
      if (!found) continue;
      const isMasked = found[0].startsWith(found[1] + MASK);
      if (!isMasked) [masked, done] = [masked + text.slice(done, found.index) + found[1] + MASK, tail.lastIndex];
      break;
    }
  }
  return masked + text.slice(done);
}

function maskWord(word: string): string {
  // No shell will split this, so the value lasts to its end.
  const [, flag = ''] = /^(-[\w-]+)=../s.exec(word) ?? [];
  if (SECRET_NAME.test(flag)) return `${flag}=${MASK}`;
  const whole = WHOLE_URL.exec(word);
  const withoutUrls =
    whole && !whole[2].includes('://')
      ? maskUrl(whole[1], whole[2])
      : word.replaceAll(URL_IN_TEXT, (_, ...groups: (string | undefined)[]) => {
          const [scheme = '', rest = ''] = groups.slice(0, 6).filter((group) => group !== undefined);
          // ffmpeg's tee muxer joins its outputs with bars.
          const [first, ...others] = rest.split(/\|(?=[^|]*:\/\/)/);
          return [maskUrl(scheme, first), ...others.map(maskWord)].join('|');
        });
  return maskNamedValues(withoutUrls);
}

const isSecretFlag = (word: string): boolean => /^-[\w-]+$/.test(word) && SECRET_NAME.test(word);

/** A word may be a whole script, as after `sh -c`. */
export function maskSecrets(command: readonly string[]): string[] {
  return command.map((word, index) =>
    index > 0 && isSecretFlag(command[index - 1]) && !/^(\d$|-)/.test(word) ? MASK : maskWord(word),
  );
}
