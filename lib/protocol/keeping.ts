// How much of the past a rolling capture keeps.
import { invalid, shown } from '../base/checks.js';

export const KEEP_MEGABYTES = { least: 1, usual: 256, most: 1_000_000 };
const MOST_SECONDS = 30 * 24 * 3600;

export interface KeepRequest {
  ns: number;
  bytes: number;
}

/** `names` are the two settings as the user knows them. */
export function toKeepRequest(seconds: unknown, megabytes: unknown, names: [string, string]): KeepRequest | undefined {
  if (seconds === undefined) {
    if (megabytes !== undefined) throw invalid(`${names[1]} is the size of a rolling capture. Give ${names[0]} too.`);
    return undefined;
  }
  if (!(typeof seconds === 'number' && seconds > 0 && seconds <= MOST_SECONDS))
    throw invalid(`${names[0]} must be more than 0 seconds and at most 720 hours, not ${shown(seconds)}.`);
  const size = megabytes ?? KEEP_MEGABYTES.usual;
  if (!(typeof size === 'number' && size >= KEEP_MEGABYTES.least && size <= KEEP_MEGABYTES.most))
    throw invalid(`${names[1]} must be a number from 1 to a million, not ${shown(size)}.`);
  return { ns: Math.ceil(seconds * 1e9), bytes: Math.floor(size * 1e6) };
}
