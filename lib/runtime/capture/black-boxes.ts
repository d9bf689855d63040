// Where black boxes go, and what becomes of those that a crash has left behind.
import { resolve } from 'node:path';
import { attempt } from '../../base/errors.js';
import type { Addon } from '../addon/types.js';

/** Moves a dead process's black box into its recording, and removes it. */
export type Salvager = (box: string) => void;

let salvage: Salvager = () => undefined;

/** Salvaging needs the reader, which the runtime may not import, so the entry point supplies it. */
export function setSalvager(salvager: Salvager): void {
  salvage = salvager;
}

/** Empty if there is to be no black box. */
export function boxParent(native: Addon): string {
  const chosen = native.processVariable('FRAMESCOPE_BLACK_BOX') ?? '';
  return chosen === 'none' ? '' : resolve(chosen || '/dev/shm');
}

/** A service that crashes and restarts would otherwise fill the memory with boxes. Never throws. */
export function salvageLeftovers(native: Addon, salvager = salvage): void {
  for (const box of native.findLeftoverBoxes(boxParent(native))) attempt(() => salvager(box));
}
