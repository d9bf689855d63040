// The arrows that join the steps of each frame's journey in a trace.

import { ABSENT, type JoinedJourney, joinJourney, journeysOf, usableSteps } from '../analysis/paths/journeys/join.js';
import { getOrAdd } from '../base/collections.js';
import type { Warning } from '../base/warnings.js';
import type { Recording } from '../recording/model.js';
import type { ScopeData } from '../recording/scope-data.js';
import { type CallTable, frameKey, type MarkTable } from '../recording/tables.js';

/** The fields of a trace event. Events with one `bind_id` are joined in the order of time. */
interface Arrow {
  bind_id: string;
  flow_in: boolean;
  flow_out: boolean;
}

const keyOf = ({ run, pass, frame, frameRest }: MarkTable, row: number): string =>
  `${run} ${pass} ${frameKey(frame[row], frameRest?.[row])}`;

export class Arrows {
  readonly warnings: Warning[] = [];
  readonly #byScope = new Map<ScopeData, Map<string, Arrow>>();
  #chains = 0;

  /** An event can be in only one chain, so a scope belongs to the first journey that has it. */
  constructor(recording: Recording, steps: readonly string[] | undefined) {
    for (const journey of journeysOf(recording, steps)) {
      const scopes = usableSteps(recording, journey, this.warnings);
      if (!scopes || scopes.some((scope) => this.#byScope.has(scope))) continue;
      for (const joined of joinJourney(recording, scopes)) this.#add(scopes, joined);
    }
  }

  #add(scopes: ScopeData[], { tables, rows }: JoinedJourney): void {
    for (const frame of rows[0].keys()) {
      const reached = [...scopes.keys()].filter((step) => rows[step][frame] !== ABSENT);
      const id = `0x${(++this.#chains).toString(16)}`;
      reached.forEach((step, index) => {
        const arrow = { bind_id: id, flow_in: index > 0, flow_out: index < reached.length - 1 };
        getOrAdd(this.#byScope, scopes[step], () => new Map()).set(
          keyOf(tables[step] as CallTable, rows[step][frame]),
          arrow,
        );
      });
    }
  }

  of(scope: ScopeData, table: MarkTable, row: number): Arrow | undefined {
    return this.#byScope.get(scope)?.get(keyOf(table, row));
  }
}
