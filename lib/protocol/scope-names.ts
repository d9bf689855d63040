/** People may leave the domain out of a scope's name. */
export function isCalled(fullName: string, name: string): boolean {
  return fullName === name || fullName.endsWith(`:${name}`);
}

/** Among budgets, this name stands for all scopes that have none of their own. */
export const ALL_OTHERS = '*';

/** It stands between a scope's name and the number of a further stream, as in `encode#2`. */
export const STREAM_MARK = '#';

/** The value given for a scope by name. The value for a library's first stream holds for its further streams too. */
export function namedMs(byName: Record<string, number>, fullName: string): number | undefined {
  const given = Object.entries(byName);
  const [, first] = /^(.*)#(\d|rest)$/s.exec(fullName) ?? [];
  const own = given.find(([name]) => name === fullName) ?? given.findLast(([name]) => isCalled(fullName, name));
  return own?.[1] ?? (first ? namedMs(byName, first) : undefined);
}

/**
 * Who made a scope, if not the program: a library's integration, or `--wrap`. Advice on framescope's API does not apply
 * to either, and only `wrap` scopes were asked for by name.
 */
export const MAKERS = ['library', 'wrap'] as const;
export type Maker = (typeof MAKERS)[number];

/** Reads `16.7` or `decode=16.7`, as a name and milliseconds. Undefined if it is neither. */
export function parseBudget(text: string): [string, number] | undefined {
  const [, scope = ALL_OTHERS, amount = ''] = /^(?:(.+)=)?(\d+\.?\d*|\.\d+)(?: ?ms)?$/s.exec(text) ?? [];
  return Number(amount) > 0 && Number(amount) < Number.MAX_SAFE_INTEGER ? [scope, Number(amount)] : undefined;
}
