// Finds and reads a script's source map, as ECMA-426 lays down. Nothing is fetched.
import { readFileSync, statSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { AnyMap, type SectionedSourceMapInput, type TraceMap } from '@jridgewell/trace-mapping';
import * as v from 'valibot';
import { decodeText } from '../base/text.js';

const LINK_START = /\/([/*])[#@]\s*sourceMappingURL=/g;
const COMMENT = /\/\/.*|\/\*[^]*?\*\//g;

// trace-mapping takes nearly anything for a map, and then gives wrong places or none, so the shape is checked first.
const plainMap = v.object({
  sources: v.array(v.nullable(v.string())),
  mappings: v.pipe(
    v.string(),
    v.regex(/^[A-Za-z0-9+/,;]*$/),
    v.check((text) => !/[g-z0-9+/](?:[,;]|$)/.test(text)),
  ),
});
const anyMap: v.GenericSchema = v.union([
  plainMap,
  v.object({ sections: v.array(v.object({ map: v.lazy(() => anyMap) })) }),
]);

/** Throws unless the path is a regular file, since a pipe or a device may never end. */
export function readText(path: string): string {
  if (!statSync(path).isFile()) throw new Error(`${path} is not a file`);
  return decodeText(readFileSync(path));
}

/** The URL in the last such comment, if no code follows that. */
export function linkIn(code: string): string | undefined {
  const start = [...code.matchAll(LINK_START)].at(-1);
  if (!start) return undefined;
  const rest = code.slice(start.index + start[0].length);
  const [comment, link = ''] = (start[1] === '/' ? /^(.*)/ : /^([^]*?)\*\//).exec(rest) ?? [];
  if (comment === undefined || rest.slice(comment.length).replaceAll(COMMENT, '').trim() !== '') return undefined;
  // A quote shows that this is a string in the code. Percent-encoding alone leaves an apostrophe as it is.
  const isInString = /["`]/.test(link) || (link.includes("'") && !/^data:[^']*%22/.test(link));
  return isInString ? undefined : link.trim() || undefined;
}

function textOfDataUrl(url: string): string {
  const comma = url.indexOf(',');
  const body = decodeURIComponent(url.slice(comma + 1));
  return /;\s*base64\s*$/i.test(url.slice(0, comma)) ? decodeText(Buffer.from(body, 'base64')) : body;
}

/** `url` is what its sources are relative to. Throws if it is damaged. */
export function toMap(json: unknown, url: string): TraceMap {
  if (!v.is(anyMap, json)) throw new Error('it lacks sound `sources` and `mappings`');
  return new AnyMap(json as SectionedSourceMapInput, url);
}

/** Throws if the map is missing or damaged. */
export function readMap(link: string, scriptUrl: string): TraceMap {
  const isInline = /^data:/i.test(link);
  const url = isInline ? scriptUrl : new URL(link, scriptUrl).href;
  if (!url.startsWith('file:')) throw new Error('it is not on this machine');
  const text = isInline ? textOfDataUrl(link) : readText(fileURLToPath(url));
  // A server may put this line first, so that the map cannot be run as a script.
  return toMap(JSON.parse(text.replace(/^\)\]\}'.*/, '')), url);
}
