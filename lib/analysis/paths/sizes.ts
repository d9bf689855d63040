// Whether a call was slow only because it had more to do.
import type { Stats } from '../../base/stats.js';
import { BIGGER } from '../findings/thresholds.js';
import type { Call } from './call.js';

export interface Bigger {
  field: string;
  ratio: number;
  /** Its size is within what the others have, as photos' sizes differ. */
  isOrdinary: boolean;
}

/** The field that explains a call's time. It must do so against both the median call and the 90th percentile. */
export function biggerBy(call: Call, times: Stats | null, allSizes: Record<string, Stats | null>): Bigger | undefined {
  for (const [field, value] of call.fields) {
    const sizes = allSizes[field];
    if (!sizes || !times || !(sizes.p50 > 0)) continue;
    const [ratio, timeRatio] = [value / sizes.p50, call.elapsed / times.p50];
    const explains = (key: 'p50' | 'p90'): boolean =>
      value / sizes[key] >= BIGGER.proportion * (call.elapsed / times[key]);
    const isLarger = ratio >= Math.max(Math.min(BIGGER.sureRatio, timeRatio), BIGGER.leastRatio);
    if (isLarger && explains('p50') && explains('p90'))
      return { field, ratio, isOrdinary: value < BIGGER.ordinaryRatio * sizes.p75 };
  }
  return undefined;
}
