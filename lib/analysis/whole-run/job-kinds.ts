// For which kinds of job a library's samples were taken, such as the formats that sharp wrote.
import { getOrAdd, sumBy } from '../../base/collections.js';
import { labelsWithRole } from '../../protocol/meaning.js';
import type { Profile } from '../../recording/model.js';
import type { ScopeData } from '../../recording/scope-data.js';
import type { CallTable } from '../../recording/tables.js';
import type { Samples } from '../stacks/samples.js';

/** Shares of 1, by kind. The empty kind is that of calls which have none. */
export type KindShares = [kind: string, share: number][];

export class JobKinds {
  readonly #ofKept = new Map<Profile, string>();
  /** Of the calls whose samples were summed: how long each kind's jobs ran. */
  readonly #summedNs = new Map<ScopeData, Map<string, number>>();

  constructor(readonly samples: Samples) {}

  add(scope: ScopeData, table: CallTable): void {
    const label = labelsWithRole(scope.declared?.meaning, 'kind').at(0);
    if (label === undefined || this.samples.isEmpty) return;
    const summedNs = getOrAdd(this.#summedNs, scope, () => new Map<string, number>());
    const awaitedNs = table.causes?.get('awaited')?.values;
    for (let row = 0; row < table.length; row++) {
      const kind = table.labels?.[row]?.[label] ?? '';
      const kept = this.samples.ofCall({ scope, thread: table.thread[row], index: table.call[row] });
      if (kept) for (const profile of kept) this.#ofKept.set(profile, kind);
      else summedNs.set(kind, (summedNs.get(kind) ?? 0) + (awaitedNs?.[row] ?? 0));
    }
  }

  /** Splits a profile's samples in a library by kind. Summed calls are split by how long each kind's jobs ran. */
  sharesOf(profile: Profile, library: string): KindShares {
    const { scope, call } = profile;
    if (scope?.declared?.domain !== library) return [['', 1]];
    if (call) return [[this.#ofKept.get(profile) ?? '', 1]];
    const summed = [...(this.#summedNs.get(scope) ?? [])];
    const totalNs = sumBy(summed, ([, ns]) => ns);
    return totalNs > 0 ? summed.map(([kind, ns]) => [kind, ns / totalNs]) : [['', 1]];
  }
}
