import { RECORD_VARIABLE, type RecordRequest } from '../../protocol/record-request.js';
import { setting } from './setting.js';

/** What `framescope record` asks of this process, if it started it. */
export function recordRequest(): RecordRequest | undefined {
  const variable = setting(RECORD_VARIABLE);
  return variable ? (JSON.parse(variable) as RecordRequest) : undefined;
}
