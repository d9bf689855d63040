// A time split by cause, as a list. Arithmetic on it is simpler than on names.
import { sumBy } from '../base/collections.js';
import { type Cause, CAUSES } from './causes.js';

/** Nanoseconds, in the order of `CAUSES`. */
export type Parts = number[];

export const partOf = (parts: Parts, cause: Cause): number => parts[CAUSES.indexOf(cause)];
export const totalOfParts = (parts: Parts): number => sumBy(parts, (ns) => ns);
export const largestCause = (parts: Parts): Cause => CAUSES[parts.indexOf(Math.max(...parts))];
export const allOf = (cause: Cause, ns: number): Parts => CAUSES.map((each) => (each === cause ? ns : 0));

export function sumParts(all: Parts[]): Parts {
  const sum = allOf('cpu', 0);
  for (const parts of all) for (let cause = 0; cause < sum.length; cause++) sum[cause] += parts[cause];
  return sum;
}

/** Scales the parts to add up to `ns`, in whole nanoseconds. If they are all 0, `otherwise` gets it all. */
export function scaleParts(parts: Parts, ns: number, otherwise: Cause): Parts {
  const totalNs = totalOfParts(parts);
  if (totalNs === ns) return parts;
  if (totalNs === 0) return allOf(otherwise, ns);
  const scaled = parts.map((part) => Math.floor((part / totalNs) * ns));
  scaled[CAUSES.indexOf(largestCause(parts))] += ns - totalOfParts(scaled);
  return scaled;
}
