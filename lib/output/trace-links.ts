// What belongs to each span, as bars of a trace: its code on its thread, its jobs and tasks on theirs, and its waits.
import { pathAt } from '../analysis/paths/call.js';
import { nameOfStep } from '../analysis/paths/steps.js';
import { labelColumn } from '../protocol/labels.js';
import { type Link, linksOf } from '../recording/links.js';
import type { Recording } from '../recording/model.js';
import type { ScopeData } from '../recording/scope-data.js';
import { type CallTable, frameKey } from '../recording/tables.js';

export interface LinkBar {
  /** An index into `Recording.threads`. */
  thread: number;
  start: number;
  elapsed: number;
  /** The bar is a wait, during which no thread works for it. */
  isWait: boolean;
  event: { name: string; cat: string; args: object };
}

// The first id for a chain of arrows here. Journeys number their chains from 1, and the two must not collide.
const FIRST_CHAIN = 2 ** 32;

const keyOf = ({ kind, start }: Link): string => `${kind} ${start}`;

export class LinkBars {
  readonly #threads: Map<string, number>;
  readonly #frameScopes: Set<string>;
  #chains = 0;

  constructor(readonly recording: Recording) {
    this.#threads = new Map(
      recording.threads.map(({ run, pass, pid, tid }, index) => [`${run} ${pass} ${pid} ${tid}`, index]),
    );
    this.#frameScopes = new Set(recording.scopes.flatMap(({ kind, name }) => (kind === 'frames' ? name : [])));
  }

  /** A nested frame draws its own links. A range has none, so the frame around it draws them. */
  #drawn(links: Link[]): Link[] {
    return links.flatMap((link) => {
      if (link.kind !== 'call') return link;
      return link.isFolded || this.#frameScopes.has(link.name) ? [] : this.#drawn(link.inner);
    });
  }

  /** The bars of one span. Arrows join the bars on its critical path. */
  *of(scope: ScopeData, table: CallTable, row: number): Generator<LinkBar> {
    const trail = table.trails?.[row];
    if (!trail || trail.isFolded) return;
    const links = this.#drawn(linksOf(trail));
    const passed = new Set(pathAt(table, row)?.links.map(keyOf));
    const critical = links.filter((link) => passed.has(keyOf(link)));
    const { run, pass, pid } = this.recording.threads[table.thread[row]];
    const [of, frame, id] = [
      scope.name,
      frameKey(table.frame[row], table.frameRest?.[row]),
      `0x${(FIRST_CHAIN + this.#chains++).toString(16)}`,
    ];
    for (const link of links) {
      const worker = this.#threads.get(`${run} ${pass} ${pid} ${link.tid}`);
      const [from, until] = worker === undefined ? [link.start, link.end] : [link.begun, link.ready];
      const waits = link.kind === 'code' ? {} : { queued: link.begun - link.start, held: link.end - link.ready };
      const labels = Object.entries(link.labels).map(([name, text]) => [labelColumn(name), text] as const);
      const place = critical.indexOf(link);
      const arrow = place >= 0 &&
        critical.length > 1 && { bind_id: id, flow_in: place > 0, flow_out: place < critical.length - 1 };
      yield {
        thread: worker ?? table.thread[row],
        start: table.start[row] + from,
        elapsed: Math.max(0, Math.min(until, table.elapsed[row]) - from),
        isWait: worker === undefined && link.kind !== 'code',
        event: {
          name: nameOfStep(link),
          cat: 'link',
          args: { of, frame, ...waits, ...Object.fromEntries(labels) },
          ...arrow,
        },
      };
    }
  }
}
