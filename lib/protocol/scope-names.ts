/** People may leave the domain out of a scope's name. */
export function isCalled(fullName: string, name: string): boolean {
  return fullName === name || fullName.endsWith(`:${name}`);
}
