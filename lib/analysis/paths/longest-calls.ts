// Which calls are slow is known only once all have been seen, so a scope's longest are held until then.
import { inChunks } from '../../base/chunks.js';
import { sumBy } from '../../base/collections.js';
import { valuesAtRanks } from '../../base/select.js';
import { present } from '../../base/stats.js';
import type { ScopeData } from '../../recording/scope-data.js';
import { type CallTable, filterRows, selectRows } from '../../recording/tables.js';
import { type Call, callAt } from './call.js';

export function rowsAbove({ elapsed, length }: CallTable, ns: number): Uint32Array {
  const rows: number[] = [];
  inChunks(length, (from, to) => {
    for (let row = from; row < to; row++) if (elapsed[row] > ns) rows.push(row);
  });
  return new Uint32Array(rows);
}

/** Far more calls pass through than stay, so they are held as columns, and become objects only in the end. */
export class LongestCalls<Table extends CallTable = CallTable> {
  #tables: Table[] = [];

  /** Every call longer than `floorNs` is held. The floor rises when too many are. */
  constructor(
    public floorNs: number,
    readonly most: number,
  ) {}

  add(table: Table): void {
    const rows = rowsAbove(table, this.floorNs);
    if (rows.length > 0) this.#tables.push(selectRows(table, rows));
    const held = sumBy(this.#tables, ({ length }) => length);
    if (held < 2 * this.most) return;
    const [leastNs] = valuesAtRanks(present(...this.#tables.map(({ elapsed }) => elapsed)), [held - this.most]);
    this.floorNs = leastNs;
    // Some that tie with the floor stay, or calls that are all alike would leave none.
    let ties = this.most - sumBy(this.#tables, (each) => rowsAbove(each, leastNs).length);
    this.#tables = this.#tables
      .map((each) =>
        filterRows(each, (row) => each.elapsed[row] > leastNs || (each.elapsed[row] === leastNs && ties-- > 0)),
      )
      .filter(({ length }) => length > 0);
  }

  /** Hands over the held tables in the order that they came, and forgets them. */
  take(): Table[] {
    return this.#tables.splice(0);
  }

  /** Longest first. */
  takeAbove(scope: ScopeData, ns: number): Call[] {
    return this.take()
      .flatMap((table) => Array.from(rowsAbove(table, ns), (row) => callAt(scope, table, row)))
      .sort((a, b) => b.elapsed - a.elapsed);
  }
}
