// The scopes of one unknown addon. Functions of one name share a scope, whatever their classes.
import { getOrAdd } from '../../../base/collections.js';
import { type LazyScope, lazyScope } from '../recording.js';

export interface Frames {
  readonly addon: AddonScopes;
  readonly scope: LazyScope;
  /** How many calls have been recorded. */
  calls: number;
}

export class AddonScopes {
  readonly #byName = new Map<string, Frames>();

  constructor(readonly packageName: string) {}

  of(name: string): Frames {
    return getOrAdd(this.#byName, name, () => ({
      addon: this,
      scope: lazyScope(this.packageName, name, { fields: [], meaning: { isIncidental: true } }),
      calls: 0,
    }));
  }
}
