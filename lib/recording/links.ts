// Decodes what belongs to a span. docs/file-format.md defines it.
import { CAUSES } from '../protocol/causes.js';
import { type Labels, SEPARATOR, toLabels } from '../protocol/labels.js';
import { CALLS_BACK, LINK_KINDS, type LinkKind, LinkPart } from '../protocol/links.js';
import type { Parts } from '../protocol/parts.js';
import { Cursor } from './cursor.js';

/** Which call it is, within one process. */
export interface CallRef {
  /** Its full name. */
  scope: string;
  tid: number;
  index: number;
}

/**
 * A run of a span's own code, a call inside it, or something that it waited for. Times count from the span's start.
 *
 *     start            begun              ready                 end
 *       |--- queued ---|--- under way ---|--- held by the loop ---|
 */
export interface Link {
  kind: LinkKind;
  /** A scope's full name, a library, a request's method and host, or a program. It may be empty. */
  name: string;
  labels: Labels;
  start: number;
  begun: number;
  ready: number;
  end: number;
  /** The causes of own code or a span. For a wait, why it was held once ready. A synchronous call has none. */
  parts: Parts;
  /** How long a quota held the pool before a job was ready. */
  throttledNs: number;
  /** On a span's first run: how long its loop had gone without sleeping. 0 unless that is long enough for a stall. */
  awakeNs: number;
  /** The thread that did the work, if it is not the span's own. */
  tid?: number;
  call?: CallRef;
  /** The call that it waited behind, and the name of the job that it waited behind. */
  behind?: CallRef;
  behindName?: string;
  /** For a task: how much of its queueing was spent waiting for its worker to start. */
  startingNs?: number;
  /** Set for a timer that nothing awaited. */
  callsBack?: boolean;
  /** In the order of their ends. */
  inner: Link[];
  /** There were too many inside it, so `inner` has only a total for each name. */
  isFolded: boolean;
}

/** A span's links as they are stored. Most are never looked at again, so they stay bytes. */
export interface Trail {
  bytes: Buffer;
  isFolded: boolean;
  /** By their ids in its file. */
  scopes: Map<number, { domain: string; name: string; labels: string[] } | null>;
}

function readParts(cursor: Cursor): Parts {
  const bits = cursor.varint();
  return CAUSES.map((_, cause) => (bits & (1 << cause) ? cursor.varint() : 0));
}

/** Takes its inner links from the end of `earlier`, where each stands with the number of links that it was made of. */
function readLink(cursor: Cursor, { scopes }: Trail, earlier: [Link, number][]): [Link, number] {
  const [kind, has, start] = [LINK_KINDS.at(cursor.varint()) ?? 'wait', cursor.varint(), cursor.varint()];
  const begun = start + cursor.varint();
  const ready = begun + cursor.varint();
  const [end, parts] = [ready + cursor.varint(), readParts(cursor)];
  const tid = has & LinkPart.thread ? cursor.varint() : undefined;
  const [scopeId = 0, callTid = 0, index = 0] = has & LinkPart.call ? [0, 0, 0].map(() => cursor.varint()) : [];
  const text = has & LinkPart.text ? cursor.sizedText() : '';
  const inside = has & LinkPart.inner ? cursor.varint() : 0;
  const throttledNs = has & LinkPart.throttled ? cursor.varint() : 0;
  const awakeNs = has & LinkPart.awake ? cursor.varint() : 0;
  const inner: Link[] = [];
  for (let left = inside; left > 0;) {
    const taken = earlier.pop();
    if (!taken || taken[1] > left) throw new RangeError('a link holds more links than there are');
    inner.unshift(taken[0]);
    left -= taken[1];
  }
  const scope = scopes.get(scopeId);
  const call = scope ? { scope: `${scope.domain}:${scope.name}`, tid: callTid, index } : undefined;
  const [name, detail = ''] = text.split(SEPARATOR);
  const isFolded = (has & LinkPart.isFolded) !== 0;
  const link: Link = {
    kind,
    name,
    labels: {},
    start,
    begun,
    ready,
    end,
    parts,
    throttledNs,
    awakeNs,
    tid,
    inner,
    isFolded,
  };
  if (kind === 'call')
    Object.assign(link, { call, name: call?.scope ?? '', labels: toLabels(scope?.labels ?? [], text) });
  else link.behind = call;
  if (kind === 'request' && detail) link.labels = { path: detail };
  if (kind === 'job' && detail) link.behindName = detail;
  if (kind === 'timer' && detail === CALLS_BACK) link.callsBack = true;
  if (kind === 'task' && /^\d{1,15}$/.test(detail)) link.startingNs = Number(detail);
  return [link, inside + 1];
}

/** In the order of their ends. Throws a RangeError on damage. */
export function linksOf(trail: Trail): Link[] {
  const cursor = new Cursor(trail.bytes);
  cursor.end = trail.bytes.length;
  const links: [Link, number][] = [];
  while (cursor.hasMore) links.push(readLink(cursor, trail, links));
  return links.map(([link]) => link);
}
