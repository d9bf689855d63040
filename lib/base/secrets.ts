// Takes passwords and keys out of a command before it is recorded. In doubt, it hides too much.

const MASK = '***';

// What ends the name of a flag, a variable or a parameter whose value is secret.
const SECRET_NAME =
  '(?:(?<![a-z])(?:key|pass|pwd|auth|sig)|(?:api|stream|secret|access)key|passw(?:or)?d|passphrase|secret|token|' +
  'authorization|signature|credentials?|cookies?|headers?|playpath|streamid|rtmp_conn)';
const SECRET_FLAG = new RegExp(`^-[\\w-]*?${SECRET_NAME}$`, 'i');
// A value is quoted, or else ends at a space. One digit is no secret, but ffmpeg's `-pass 2`.
const VALUE = `(?!\\d(?:\\s|$))(?:"[^"]*"|'[^']*'|[^\\s"']+)`;
const FLAG_IN_TEXT = new RegExp(`((?:^|\\s)-[\\w-]*?${SECRET_NAME}\\s+)(?!-)${VALUE}`, 'gi');
const ASSIGNMENT = new RegExp(`(${SECRET_NAME}=)${VALUE}`, 'gi');
const WHOLE_ASSIGNMENT = new RegExp(`^([\\w-]*?${SECRET_NAME}=).{2,}`, 'is');
const HEADER = /((?:authorization|cookie|api-?key|token): *)[^\r\n"']+/gi;

const WHOLE_URL = /^([a-z][\w+.-]*):\/\/(.*)$/is;
const URL_IN_TEXT = /(?<=")([a-z][\w+.-]*):\/\/([^"]*)|(?<=')([a-z][\w+.-]*):\/\/([^']*)|\b([a-z][\w+]*):\/\/(\S*)/gi;

/** Long, with both letters and digits, and no file's name. */
const looksLikeKey = (segment: string): boolean => /^(?=.*\d)(?=.*[a-z])[\w%=~+-]{16,}$/i.test(segment);

function maskUrl(scheme: string, rest: string): string {
  if (scheme.toLowerCase() === 'file') return `${scheme}://${rest}`;
  // People do not escape the slashes, question marks and at signs of a password, so it lasts until the last @.
  const hostAt = rest.lastIndexOf('@') + 1;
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

function maskWord(word: string): string {
  if (WHOLE_ASSIGNMENT.test(word) && (word.startsWith('-') || !/\s/.test(word)))
    return word.replace(WHOLE_ASSIGNMENT, `$1${MASK}`);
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
  return [FLAG_IN_TEXT, HEADER, ASSIGNMENT].reduce(
    (text, secret) => text.replaceAll(secret, (all, name: string) => (all.startsWith(name + MASK) ? all : name + MASK)),
    withoutUrls,
  );
}

/** A word may be a whole script, as after `sh -c`. */
export function maskSecrets(command: readonly string[]): string[] {
  return command.map((word, index) =>
    index > 0 && SECRET_FLAG.test(command[index - 1]) && !/^(\d$|-)/.test(word) ? MASK : maskWord(word),
  );
}
