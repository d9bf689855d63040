import { ID_TYPES, SIGNAL } from '../../protocol/mailbox.js';
import { Misuse } from '../../protocol/misuse.js';
import { words } from '../addon/mailbox.js';
import { countMisuse, sendNumber } from './post.js';

export interface GaugeOptions {
  units?: string;
  /** What it measures. */
  info?: string;
  /** The gauge that includes this one, or its name in the same domain. */
  parent?: Gauge | string;
  /** Groups metrics in the live reader. The domain's name by default. */
  group?: string;
}

/** A level that goes up and down, such as a queue's depth or a pool's memory. */
export class Gauge {
  readonly fullName: string;
  /** @internal */
  readonly id: number;

  /** @internal */
  constructor(id: number, fullName: string) {
    this.id = id;
    this.fullName = fullName;
  }

  /** Records one sample. */
  set(value: number | bigint): void {
    if (words[SIGNAL] === 0) return;
    if (['number', 'bigint'].includes(typeof value)) sendNumber(this.id * ID_TYPES, Number(value));
    else countMisuse(this.id * ID_TYPES, Misuse.badNumber);
  }
}
