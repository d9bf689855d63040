import { ID_TYPES, SIGNAL } from '../../protocol/mailbox.js';
import { Misuse } from '../../protocol/misuse.js';
import { addon } from '../addon/load.js';
import { words } from '../addon/mailbox.js';
import { countMisuse, sendNumber, sendTimedCall } from './post.js';
import { type FrameId, Scope } from './scope.js';

export type Ticks = number | bigint;

export interface DeviceOptions {
  /** The clock's nominal rate. */
  ticksPerSecond: Ticks;
}

function isTicks(value: unknown): value is Ticks {
  return typeof value === 'bigint' || Number.isFinite(value);
}

function difference(later: Ticks, earlier: Ticks): number {
  if (typeof later === 'number') return later - Number(earlier);
  return typeof earlier === 'number' ? Number(later) - earlier : Number(later - earlier);
}

/** Another clock, such as that of a GPU's timestamp queries. */
export class Device {
  readonly fullName: string;
  readonly #id: number;
  readonly #nsPerTick: number;
  // The first ticks that any thread saw. Counted from there, a double holds nanoseconds for 100 days.
  #origin: bigint | undefined;

  /** @internal */
  constructor(id: number, fullName: string, ticksPerSecond: number) {
    this.#id = id;
    this.fullName = fullName;
    this.#nsPerTick = 1e9 / ticksPerSecond;
  }

  /** Says that the device's clock reads `ticks` now. Call it about once a second. */
  sync(ticks: Ticks): void {
    if (words[SIGNAL] === 0) return;
    const ns = this.#toNs(ticks);
    if (Number.isFinite(ns)) sendNumber(this.#id * ID_TYPES, ns);
    else countMisuse(this.#id * ID_TYPES, Misuse.badNumber);
  }

  /** Records one call of `range` that ran on the device. */
  record(range: Scope<string> | Scope, startTicks: Ticks, endTicks: Ticks, id?: FrameId): void {
    if (words[SIGNAL] === 0) return;
    const startNs = this.#toNs(startTicks);
    const elapsedNs =
      isTicks(startTicks) && isTicks(endTicks) ? difference(endTicks, startTicks) * this.#nsPerTick : NaN;
    if (range instanceof Scope && elapsedNs >= 0 && Number.isFinite(startNs + elapsedNs))
      sendTimedCall(range.address, this.#id, id, startNs, elapsedNs);
    else countMisuse(this.#id * ID_TYPES, Misuse.badNumber);
  }

  #toNs(ticks: unknown): number {
    if (!addon || !isTicks(ticks)) return NaN;
    // The origin is rounded to a double, so that ticks given as numbers have exact distances from it too.
    this.#origin ??= BigInt(addon.deviceOrigin(this.#id, Math.trunc(Math.max(-1e300, Math.min(Number(ticks), 1e300)))));
    return difference(ticks, this.#origin) * this.#nsPerTick;
  }
}
