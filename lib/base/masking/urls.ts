// What a URL may show: its scheme, its host, the known words of its path, and the names in its query.
import { extensionOf, isKnown, isName, MASK } from './shapes.js';
import { isRouteWord, isSecretName, isSettingName } from './vocabulary.js';

const DOMAIN = /^[a-z\d.-]+\.([a-z]{2,}|\d{1,3})$/;
const HOST = /^@?([\w.-]*|\[[\da-f:.]+\])(:\d{1,5})?$/i;

function maskSegment(segment: string): string {
  const extension = extensionOf(segment);
  const stem = segment.slice(0, segment.length - extension.length);
  return /^\d{0,3}$/.test(stem) || isRouteWord(stem) ? segment : MASK + extension;
}

function maskParameter(parameter: string): string {
  // Base64 ends with `=`, so only what has a value is a name.
  const [, name = '', value = ''] = /^([^=]+)=([^=].*)$/s.exec(parameter) ?? [];
  if (!isName(name.toLowerCase())) return parameter && MASK;
  const isSetting = (isSettingName(name) || /^[whq]$/.test(name)) && !isSecretName(name);
  return `${name}=${isSetting && isKnown(value) ? value : MASK}`;
}

/** What follows a URL's host, or the target of a request. */
export function maskRoute(route: string): string {
  const [, path = '', query = '', fragment = ''] = /^([^?#]*)(\?[^#]*)?(.*)$/s.exec(route) ?? [];
  return [
    path.split('/').map(maskSegment).join('/'),
    query && `?${query.slice(1).split('&').map(maskParameter).join('&')}`,
    fragment && `#${MASK}`,
  ].join('');
}

/** `rest` is what follows `://`. */
export function maskUrl(scheme: string, rest: string): string {
  const authorityOf = (text: string): string => /^[^/?#]*/.exec(text)?.[0] ?? '';
  const first = authorityOf(rest);
  // People do not escape the slashes, question marks and at signs of a password, so it lasts until the last @.
  const hostAt = DOMAIN.test(first) ? 0 : rest.lastIndexOf('@') + 1;
  const host = authorityOf(rest.slice(hostAt));
  // That @ may as well lie in the path or the query, and then what follows it is no host.
  const isUnclear = hostAt > first.length && HOST.test(first.slice(first.lastIndexOf('@') + 1));
  if (isUnclear || !HOST.test(host)) return `${scheme}://${MASK}`;
  const route = rest.slice(hostAt + host.length);
  // After its application, an RTMP address is the stream's key, however plain that looks.
  const shown = /^rtmp/i.test(scheme) ? route.replace(/^(\/[^/?#]*\/)[^?#]+/, `$1${MASK}`) : route;
  const user = hostAt > 1 ? `${MASK}@` : rest.slice(0, hostAt);
  return `${scheme}://${user}${host}${maskRoute(shown)}`;
}
