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

/** Of those, the ones that nobody asked for by name. */
export const isOfLibrary = (fullName: string): boolean => isAutomatic(fullName) && !fullName.startsWith('wrapped:');

/** Reads `16.7` or `decode=16.7`, as a name and milliseconds. Undefined if it is neither. */
export function parseBudget(text: string): [string, number] | undefined {
  const [, scope = ALL_OTHERS, amount = ''] = /^(?:(.+)=)?(\d+\.?\d*|\.\d+)(?: ?ms)?$/s.exec(text) ?? [];
  return Number(amount) > 0 && Number(amount) < Number.MAX_SAFE_INTEGER ? [scope, Number(amount)] : undefined;
}
