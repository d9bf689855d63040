import { RECORD_VARIABLE, type RecordRequest } from '../../protocol/record-request.js';
import { addon } from './load.js';

/** What `framescope record` asks of this process, if it started it. */
export function recordRequest(): RecordRequest | undefined {
  const variable = addon ? addon.processVariable(RECORD_VARIABLE) : process.env[RECORD_VARIABLE];
  return variable ? (JSON.parse(variable) as RecordRequest) : undefined;
}
