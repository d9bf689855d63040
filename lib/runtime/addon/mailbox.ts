// The memory that this thread shares with native/bind/calls.cc, which has the same layout.
import { addon } from './load.js';

const MAILBOX_BYTES = 40;
const buffer = addon?.mailbox ?? new ArrayBuffer(MAILBOX_BYTES);

export const words = new Int32Array(buffer);
/** 0 while no capture and no tool listens. Other threads write it. */
export const SIGNAL = 0;
/** The scope's id times four, plus the type of the call's id. */
export const ADDRESS = 2;
export const DETAIL = 3;

export const numbers = new Float64Array(buffer);
export const NUMBER = 2;
export const SPAN = 3;
export const START = 3;
export const ELAPSED = 4;

export const bigints = new BigInt64Array(buffer);
export const BIGINT = 2;

export const ID_TYPES = 4;
export const SIGNED_ID = 1;
export const UNSIGNED_ID = 2;
export const NUMBER_ID = 3;

function nothing(): void {
  // Without the addon the signal stays 0, so this is never reached.
}

export const sendBegin = addon?.begin ?? nothing;
export const sendEnd = addon?.end ?? nothing;
export const sendNext = addon?.next ?? nothing;
export const sendSet = addon?.set ?? nothing;
export const sendMark = addon?.mark ?? nothing;
export const sendChangeState = addon?.changeState ?? nothing;
export const sendTimed = addon?.timed ?? nothing;
export const sendMisuse = addon?.misuse ?? nothing;
export const sendStartSpan = addon?.startSpan ?? nothing;
export const sendEndSpan = addon?.endSpan ?? nothing;
export const sendSetOnSpan = addon?.setOnSpan ?? nothing;
