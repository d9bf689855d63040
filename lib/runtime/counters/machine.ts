import { addon } from '../addon/load.js';
import type { VendorEncoding } from '../addon/types.js';
import { type Cpu, thisCpu } from './cpu.js';
import { findPmus, type Pmu } from './pmus.js';

/** What the meaning of an event's name depends on. */
export interface Machine {
  cpu(): Cpu;
  pmus(): Pmu[];
  /** Undefined where there is no addon to ask libpfm4. */
  encodeVendorEvent(name: string): VendorEncoding | undefined;
}

let pmus: Pmu[] | undefined;

export const thisMachine: Machine = {
  cpu: thisCpu,
  pmus: () => (pmus ??= findPmus()),
  encodeVendorEvent: (name) => addon?.encodeVendorEvent(name),
};
