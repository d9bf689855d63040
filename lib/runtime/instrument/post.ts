// Writes a call's arguments into the mailbox. `address` is the scope's id times ID_TYPES.
import {
  ADDRESS,
  BIGINT,
  DETAIL,
  LENGTH,
  NUMBER,
  NUMBER_ID,
  SIGNAL,
  SIGNED_ID,
  START,
  UNSIGNED_ID,
} from '../../protocol/mailbox.js';
import { Misuse } from '../../protocol/misuse.js';
import { bigints, numbers, sendMark, sendMisuse, sendTimed, words } from '../addon/mailbox.js';

const INT64_MIN = -(2n ** 63n);
const INT64_MAX = 2n ** 63n - 1n;
const UINT64_MAX = 2n ** 64n - 1n;

export function countMisuse(address: number, misuse: number): void {
  if (words[SIGNAL] === 0) return;
  words[ADDRESS] = address;
  words[DETAIL] = misuse;
  sendMisuse();
}

// A constant, unlike a declared function, is inlined without a check that it was not replaced.
export const postId = (address: number, id: unknown): void => {
  if (typeof id === 'number' && id - id === 0) {
    numbers[NUMBER] = id;
    words[ADDRESS] = address + NUMBER_ID;
  } else if (id === undefined) {
    words[ADDRESS] = address;
  } else {
    postOtherId(address, id);
  }
};

function postOtherId(address: number, id: unknown): void {
  if (typeof id === 'bigint' && id >= INT64_MIN && id <= UINT64_MAX) {
    bigints[BIGINT] = id;
    words[ADDRESS] = address + (id > INT64_MAX ? UNSIGNED_ID : SIGNED_ID);
    return;
  }
  if (id !== null) countMisuse(address, Misuse.badId);
  words[ADDRESS] = address;
}

/** False, with the misuse counted, if the field was not declared or the value is no number. */
export function postField(address: number, fields: readonly string[], field: string, value: unknown): boolean {
  const index = fields.indexOf(field);
  const number = typeof value === 'bigint' ? Number(value) : value;
  if (index < 0 || typeof number !== 'number' || !Number.isFinite(number)) {
    countMisuse(address, Misuse.badField);
    return false;
  }
  words[ADDRESS] = address;
  words[DETAIL] = index;
  numbers[NUMBER] = number;
  return true;
}

/** A gauge's sample or a sync point. Unlike an id, the number need not be finite. */
export function sendNumber(address: number, value: number): void {
  numbers[NUMBER] = value;
  words[ADDRESS] = address + NUMBER_ID;
  sendMark();
}

/** A call that was timed on a device's clock, or with device 0, relative to now. */
export function sendTimedCall(address: number, device: number, id: unknown, startNs: number, elapsedNs: number): void {
  postId(address, id);
  words[DETAIL] = device;
  numbers[START] = startNs;
  numbers[LENGTH] = elapsedNs;
  sendTimed();
}
