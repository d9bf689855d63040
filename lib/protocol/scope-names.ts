/** People may leave the domain out of a scope's name. */
export function isCalled(fullName: string, name: string): boolean {
  return fullName === name || fullName.endsWith(`:${name}`);
}

/** Among budgets, this name stands for all scopes that have none of their own. */
export const ALL_OTHERS = '*';

export function namedBudgetMs(budgetsMs: Record<string, number>, fullName: string): number | undefined {
  const given = Object.entries(budgetsMs);
  return (given.find(([name]) => name === fullName) ?? given.findLast(([name]) => isCalled(fullName, name)))?.[1];
}

/** The preload makes these scopes' calls, so advice on how to use the library does not apply to them. */
export const isAutomatic = (fullName: string): boolean => /^(sharp|node-av|webcodecs|wrapped):/.test(fullName);
