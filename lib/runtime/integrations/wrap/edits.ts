// Applies edits that keep every line's number to a source, and moves its inline source map along.
// tsx makes one long line of a module, so without that a few added characters would misplace every function.
import {
  decodedMappings,
  encodedMappings,
  type EncodedSourceMap,
  presortedDecodedMap,
  type SourceMapSegment,
  TraceMap,
} from '@jridgewell/trace-mapping';
import { attempt } from '../../../base/errors.js';

export type Edit = readonly [start: number, end: number, text: string];

const INLINE_MAP = /(?<=^\/\/# sourceMappingURL=data:application\/json;(?:charset=utf-8;)?base64,)\S+/gm;

function movedMap(base64: string, source: string, edits: Edit[]): string {
  const map = JSON.parse(Buffer.from(base64, 'base64').toString()) as EncodedSourceMap;
  const mappings = decodedMappings(new TraceMap(map)) as SourceMapSegment[][];
  // From the last to the first, so that the columns of those still to come stay true.
  for (const [start, end, text] of edits.toReversed()) {
    const linesBefore = source.slice(0, start).split(/\r\n|[\n\r\u2028\u2029]/);
    const [line, column] = [linesBefore.length - 1, linesBefore[linesBefore.length - 1].length];
    for (const segment of mappings.at(line) ?? []) if (segment[0] > column) segment[0] += text.length - (end - start);
  }
  const moved = { ...map, mappings: encodedMappings(presortedDecodedMap({ ...map, mappings })) };
  return Buffer.from(JSON.stringify(moved)).toString('base64');
}

/** Edits that start at one place keep their order. */
export function edited(source: string, edits: Edit[]): string {
  const inOrder = edits.toSorted((a, b) => a[0] - b[0] || a[1] - b[1]);
  let [text, done] = ['', 0];
  for (const [start, end, inserted] of inOrder) {
    text += source.slice(done, start) + inserted;
    done = end;
  }
  const map = source.match(INLINE_MAP)?.at(-1);
  const whole = text + source.slice(done);
  const moved = map && attempt(() => movedMap(map, source, inOrder));
  return moved ? whole.replaceAll(INLINE_MAP, (each) => (each === map ? moved : each)) : whole;
}
