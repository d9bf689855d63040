// This thread's views of the memory that it shares with the addon, and the calls that take their arguments from it.
import { MAILBOX_BYTES } from '../../protocol/mailbox.js';
import { addon } from './load.js';

const buffer = addon?.mailbox ?? new ArrayBuffer(MAILBOX_BYTES);

export const words = new Int32Array(buffer);
export const numbers = new Float64Array(buffer);
export const bigints = new BigInt64Array(buffer);

function nothing(): void {
  // Without the addon the signal stays 0, so this is never reached.
}

export const sendBegin = addon?.begin ?? nothing;
export const sendEnd = addon?.end ?? nothing;
export const sendDiscard = addon?.discard ?? nothing;
export const sendNext = addon?.next ?? nothing;
export const sendSet = addon?.set ?? nothing;
export const sendSetId = addon?.setId ?? nothing;
export const sendFail = addon?.fail ?? nothing;
export const sendMark = addon?.mark ?? nothing;
export const sendChangeState = addon?.changeState ?? nothing;
export const sendTimed = addon?.timed ?? nothing;
export const sendMisuse = addon?.misuse ?? nothing;
export const sendStartSpan = addon?.startSpan ?? nothing;
export const sendRunSpan = addon?.runSpan ?? nothing;
export const sendSetChain = addon?.setChain ?? nothing;
export const sendSetSpanId = addon?.setSpanId ?? nothing;
export const sendFailSpan = addon?.failSpan ?? nothing;
export const sendEndSpan = addon?.endSpan ?? nothing;
export const sendDiscardSpan = addon?.discardSpan ?? nothing;
export const sendSetOnSpan = addon?.setOnSpan ?? nothing;
