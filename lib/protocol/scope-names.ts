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

/**
 * Where the preload makes a scope's calls, advice on how to use framescope's library does not apply to them.
 * Nobody has asked for a `library`'s by name.
 */
export const MAKERS = ['library', 'wrap'] as const;
export type Maker = (typeof MAKERS)[number];

/** Reads `16.7` or `decode=16.7`, as a name and milliseconds. Undefined if it is neither. */
export function parseBudget(text: string): [string, number] | undefined {
  const [, scope = ALL_OTHERS, amount = ''] = /^(?:(.+)=)?(\d+\.?\d*|\.\d+)(?: ?ms)?$/s.exec(text) ?? [];
  return Number(amount) > 0 && Number(amount) < Number.MAX_SAFE_INTEGER ? [scope, Number(amount)] : undefined;
}
