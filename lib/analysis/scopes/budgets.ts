// Which budget holds for a scope or a journey: the one that the reader is given, or else the declared one.

import { invalid, shown, suggestion } from '../../base/checks.js';
import { ALL_OTHERS, isCalled, namedMs } from '../../protocol/scope-names.js';

/** Milliseconds: for every frame scope and journey, or by their names. The name `*` stands for all the others. */
export type Budgets = number | Record<string, number>;

/** Gives the values by name, and throws for one that is not in `names`. `what` names them in the error, as `budget`. */
export function byName(given: Budgets = {}, what: string, names: string[]): Record<string, number> {
  const named = typeof given === 'number' ? { [ALL_OTHERS]: given } : given;
  for (const name of Object.keys(named)) {
    if (name !== ALL_OTHERS && !names.some((known) => isCalled(known, name)))
      throw invalid(
        `There is a ${what} for ${shown(name)}, but the recording has no such scope or journey.${suggestion(name, names)}`,
      );
  }
  return named;
}

export class BudgetChoice {
  readonly #given: Map<string, number>;

  /** `names` are those of all the scopes and journeys. */
  constructor(budgets: Budgets | undefined, names: string[]) {
    this.#given = new Map(Object.entries(byName(budgets, 'budget', names)));
  }

  /** A plain range has a budget only if it is named. */
  nsOf(name: string, declaredMs: number | undefined, isRange = false): number | undefined {
    const named = namedMs(Object.fromEntries(this.#given), name);
    const ms = named ?? (isRange ? undefined : this.#given.get(ALL_OTHERS)) ?? declaredMs;
    return ms === undefined ? undefined : Math.round(1e6 * ms);
  }
}
