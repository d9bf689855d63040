/** `1 call`, `1,200 calls`. */
export function counted(count: number, noun: string): string {
  // The first use of a locale takes as long as a small report does.
  return `${count < 1000 ? count : count.toLocaleString('en')} ${noun}${count === 1 ? '' : noun.endsWith('ss') ? 'es' : 's'}`;
}
