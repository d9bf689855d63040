// Budgets that come from outside the program: `run --budget`, or else FRAMESCOPE_BUDGET.
import { invalid, shown } from '../../base/checks.js';
import { attempt } from '../../base/errors.js';
import { ALL_OTHERS, namedMs, parseBudget } from '../../protocol/scope-names.js';
import { recordRequest } from '../addon/record-request.js';
import { setting } from '../addon/setting.js';

export function budgetsOfEnvironment(): Record<string, number> {
  const texts = setting('FRAMESCOPE_BUDGET')?.split(',') ?? [];
  return Object.fromEntries(
    texts.map((text) => {
      const budget = parseBudget(text.trim());
      if (budget) return budget;
      throw invalid(`FRAMESCOPE_BUDGET takes milliseconds, such as 100 or decode=16.7,encode=33, not ${shown(text)}.`);
    }),
  );
}

/** As in a report, a plain range gets a budget only if it is named. */
export function givenBudgetMs(kind: string, fullName: string): number | undefined {
  if (!['frames', 'journey', 'range'].includes(kind)) return undefined;
  const budgets = attempt(() => recordRequest()?.auto?.budgetsMs ?? budgetsOfEnvironment()) ?? {};
  return namedMs(budgets, fullName) ?? (kind === 'range' ? undefined : budgets[ALL_OTHERS]);
}
